"""Another tool's span, as an importer has read it so far. `records.as_record` finishes it."""

from typing import Any

from msgspec import Struct

from tracetui.spans.genai.coerce import MISFIT, Object, as_object, is_empty
from tracetui.spans.model.span import Kind, Record, Status
from tracetui.spans.model.timestamps import LEAST_MICROS, LEAST_NANOS, to_micros
from tracetui.spans.model.usage import Usage


class Draft(Struct):
    """A field named as one of `Record` is copied there. Payloads are as the tool wrote them."""

    trace: str | None
    id: str | None
    parent: str | None
    name: str
    meta: Object
    start: int | None = None
    end: int | None = None
    kind: Kind | None = None
    failed: bool = False
    error: str | None = None
    """Without `failed`, an exception that the tool saw and did not count as a failure."""
    traceback: str | None = None
    status: Status | None = None
    interrupt: Any = None
    input: Any = None
    output: Any = None
    system: Any = None
    """A model's instructions, where they are kept apart from its messages."""
    model: str | None = None
    usage: Usage | None = None
    params: Object = {}
    tools: Any = None
    finish: str | None = None
    first_token: int | None = None
    call_id: str | None = None
    is_patch: bool = False
    """Whether it only adds to a span that comes whole elsewhere."""
    exact: Record | None = None
    """The span itself, if tracetui exported it."""

    def time(self, field: str, value: Any, per_micro: int | None = None) -> int | None:
        """In microseconds; the unit is guessed unless given. What is no time is kept in `meta`."""
        if not value or value == "0":
            return None
        try:
            if per_micro is None or (isinstance(value, str) and not value.isdecimal()):
                micros = to_micros(value)
            else:
                micros = int(value) // per_micro
            if 0 <= micros < LEAST_NANOS - LEAST_MICROS:
                # A log takes a smaller number for a larger unit, so a clock that began at zero
                # is moved to 1973.
                return micros if micros >= LEAST_MICROS else micros + LEAST_MICROS
        except MISFIT:
            pass
        self.meta[f"unreadable_{field}"] = value
        return None

    def set_payloads(self, given: Any, returned: Any) -> None:
        """Fill in the input and output. One that is known already leaves the other in `meta`."""
        for side, value in (("input", given), ("output", returned)):
            if getattr(self, side) is None:
                setattr(self, side, value)
            elif value is not None and value != getattr(self, side):
                self.meta[f"raw_{side}"] = value

    def add_meta(self, fields: Object) -> None:
        """Keep `fields`. One whose name is taken gets a prefix: masks go by how a name ends."""
        for key, value in fields.items():
            if not is_empty(value):
                while self.meta.setdefault(key, value) != value and value == value:
                    key = f"other.{key}"

    def record(self) -> Record:
        from tracetui.spans.importers.normalize.records import as_record

        return as_record(self)  # type: ignore[arg-type]


def take_object(fields: Object, key: str) -> Object:
    """Remove and return an object, or JSON text of one. Anything else stays, to go to `meta`."""
    if found := as_object(fields.get(key)):
        del fields[key]
    return found
