"""The tool calls that models asked for, and the spans that answered them."""
