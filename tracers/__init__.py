"""Writes logs: the callback handler, `@traced`, the no-code hook and masking."""
