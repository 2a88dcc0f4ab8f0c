"""The commands and their plain-text output."""
