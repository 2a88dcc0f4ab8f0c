"""Rebuilding what a recorded call returned or raised. A log is data: none of it is run as code."""
