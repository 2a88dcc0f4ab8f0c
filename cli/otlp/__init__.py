"""OTLP over the network, in and out. This takes the libraries of the `otlp` extra."""
