"""HTTP requests as spans: a call of a model in full, and any other request by name and status."""
