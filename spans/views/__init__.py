"""What the commands and the explorer show of a run, worked out with no terminal in sight."""
