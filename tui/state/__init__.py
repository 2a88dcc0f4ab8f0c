"""What the explorer knows and is doing, with no widget in it. `Session` holds it together."""
