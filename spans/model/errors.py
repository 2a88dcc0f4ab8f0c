"""The error that tells a user what is wrong with what they gave us."""


class InputError(ValueError):
    """A log, a query or a choice of run that cannot be used. The message names the cause."""


class RunGone(InputError):
    """A run can no longer be read: its file was truncated or replaced, or it joined another."""
