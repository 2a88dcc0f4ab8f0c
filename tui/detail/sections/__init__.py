"""The sections of a span's page."""
