"""Spans in, lines of a log out. Nothing here knows a framework."""
