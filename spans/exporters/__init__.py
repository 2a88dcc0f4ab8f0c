"""Runs in other forms: a smaller log, OTLP, or a Chrome trace."""
