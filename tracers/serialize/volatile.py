"""What is new in each run of a program: fresh UUIDs, readings of the clock, and masks' labels."""

UUID = (
    r"[0-9a-fA-F]{8}-(?:[0-9a-fA-F]{4}-){3}[0-9a-fA-F]{12}"
    r"|(?<![0-9a-f])[0-9a-f]{12}[1467][0-9a-f]{3}[89ab][0-9a-f]{15}(?![0-9a-f])"
)
ISO_TIME = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?"
WRITTEN_DATE = r"(?:[A-Z][a-z]{2,5}day,? )?[A-Z][a-z]{2,8} \d\d?, \d{4}"
EPOCH_TIME = r"(?<![\w.])[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?(?!\w)"
TIME = f"{ISO_TIME}|{WRITTEN_DATE}|{EPOCH_TIME}"
LABEL = r"\[(?:secret:[0-9a-f]{4}|email|phone|card)\]"
