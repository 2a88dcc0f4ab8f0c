"""Where a text holds secrets, by all the rules together."""

from collections.abc import Iterator

from tracetui.tracers.masking.assignments import assignment_candidates
from tracetui.tracers.masking.commands import command_candidates
from tracetui.tracers.masking.screen import may_hold_secret
from tracetui.tracers.masking.shapes import key_stretches, place_candidates, unfinished_key
from tracetui.tracers.masking.stretch import Candidate, Stretch


def find_secrets(text: str) -> list[Stretch]:
    """The stretches come in no order and may overlap."""
    is_encoded = text.startswith("data:") and ";base64," in text[:99] and " " not in text
    if is_encoded or not may_hold_secret(text):
        return []
    flat = _flat(text)
    found = [secret for candidate in _candidates(text, flat) for secret in candidate.secrets]
    return [*key_stretches(text, flat), *found]


def unfinished_secret(text: str) -> int:
    """Where the tail begins that more text could turn into a secret; `len(text)` if none does."""
    end = len(text.rstrip("\\"))  # a backslash may begin an escaped quote
    starts = [each.start for each in _candidates(text, _flat(text)) if each.reach >= end]
    return min([unfinished_key(text), *starts])


def _flat(text: str) -> bytes:
    return text.encode("ascii", "replace")


def _candidates(text: str, flat: bytes) -> Iterator[Candidate]:
    yield from assignment_candidates(text, flat)
    yield from command_candidates(text)
    yield from place_candidates(text)
