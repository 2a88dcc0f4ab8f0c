"""What is new in each run of a program: fresh UUIDs, readings of the clock, and masks' labels."""

from tracetui.spans.model.ids import UUID as UUID

ISO_TIME = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?"
WRITTEN_DATE = r"(?:[A-Z][a-z]{2,5}day,? )?[A-Z][a-z]{2,8} \d\d?, \d{4}"
EPOCH_TIME = r"(?<![\w.])[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?(?!\w)"
TIME = f"{ISO_TIME}|{WRITTEN_DATE}|{EPOCH_TIME}"
LABEL = r"\[(?:secret:[0-9a-f]{4}|email|phone|card)\]"
