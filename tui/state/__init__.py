"""The explorer's state, with no widgets in it. `Session` is the entry point."""
