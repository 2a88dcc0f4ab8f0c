"""The explorer's panes and bars."""
