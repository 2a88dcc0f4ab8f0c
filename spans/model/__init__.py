"""The data of a log: spans, runs and their values."""
