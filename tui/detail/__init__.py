"""The detail pane, and the pages that it shows."""
