"""The program's values as masked JSON."""
