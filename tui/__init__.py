"""The explorer: a Textual app over the functions in `tracetui.spans`."""
