"""Whether a payload is light enough to decode during a key press."""

from collections.abc import Iterator

from msgspec import Raw

from tracetui.spans.model.shared_values import REFERENCE, Values

LIGHT = 200_000
"""Bytes of JSON that decode in about a millisecond."""

_REF_COST = 2_000  # following a reference takes as long as decoding this many bytes


def is_light(values: Values, raw: Raw, known: set[str]) -> bool:
    """Whether a payload decodes at once. `known` are shared values that were decoded before.

    If it does, the shared values that it holds join `known`.
    """
    refs: set[str] = set()
    weight = 0
    for text in _texts(values, raw, known, refs):
        weight += len(text) + _REF_COST
        if weight > LIGHT:
            return False
    known |= refs
    return True


def remember_refs(values: Values, raw: Raw, known: set[str]) -> None:
    """After `peek`, add to `known` the shared values of a payload that stay decoded."""
    refs: set[str] = set()
    if all(len(text) <= LIGHT for text in _texts(values, raw, known, refs)):
        known |= refs


def _texts(values: Values, raw: Raw, known: set[str], refs: set[str]) -> Iterator[Raw]:
    """The payload and the unknown shared values under it, whose refs are put in `refs`."""
    pending = [raw]
    while pending:
        yield (text := pending.pop())
        for match in () if values is Values.NONE else REFERENCE.findall(text):
            ref = match.decode(errors="replace")
            if ref not in known and ref not in refs and (stored := values.stored(ref)):
                refs.add(ref)
                pending.append(stored[0])
