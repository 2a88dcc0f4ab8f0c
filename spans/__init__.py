"""Reads and understands logs."""
