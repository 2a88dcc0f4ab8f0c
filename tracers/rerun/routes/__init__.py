"""The places where a call is answered: just before the code that would do its work."""
