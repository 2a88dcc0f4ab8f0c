"""Providers' shapes of messages, tools and usage, read into one form."""
