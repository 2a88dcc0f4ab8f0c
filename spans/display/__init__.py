"""Text for the commands and the explorer."""
