"""What a semantic convention declares, and what it is given to read."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from tracetui.spans.genai.coerce import Object
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.model.span import Kind


class SpanEvent(Struct, eq=False):
    name: str
    time: int | None
    attributes: Object


class Convention(Struct, frozen=True):
    """The index of a log goes by these tables alone, and so can skip the other attributes."""

    prefixes: tuple[str, ...]
    """The first words of its attributes."""
    read: Callable[[Draft, Object, list[SpanEvent]], None]
    """Moves the attributes and events that it understands into the draft."""
    kinds: dict[str, dict[str, Kind]]
    """By attribute, the kind that each of its values means."""
    tokens: dict[str, str] = {}
    """By attribute, the field of `Usage` that it holds."""
    billing: Mapping[str, tuple[str, ...]] = {}
    """By field of `Billing`, the attributes that hold it."""
    documents: tuple[str, ...] = ()
    """The attributes whose JSON may tell more of the billing, such as a provider's whole reply."""
    threads: tuple[str, ...] = ()
    """The attributes that name a conversation."""
    verdicts: tuple[str, ...] = ()
    """The attributes through which `read` may change a span's status, kind, thread or usage."""


def take_events(events: list[SpanEvent], names: tuple[str, ...]) -> list[SpanEvent]:
    """Remove the events with these names, and return them."""
    taken = [event for event in events if event.name in names]
    if taken:
        events[:] = [event for event in events if event.name not in names]
    return taken


def first_time(events: list[SpanEvent], *names: str) -> int | None:
    return next((event.time for event in events if event.name in names), None)
