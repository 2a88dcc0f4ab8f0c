"""Facts about a run that several features need."""
