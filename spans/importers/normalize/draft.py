"""Another tool's span, as an importer has read it so far. `records.as_record` finishes it."""

import contextlib
import math
from typing import Any

from msgspec import Struct, field
from msgspec.structs import astuple

from tracetui.spans.genai.coerce import MISFIT, Object, as_object, is_empty, unwrap
from tracetui.spans.genai.types import Outcome
from tracetui.spans.importers.normalize.repair import status_of
from tracetui.spans.model.span import Kind, LogRecord, Record, Status
from tracetui.spans.model.timestamps import LEAST_MICROS, LEAST_NANOS, to_micros
from tracetui.spans.model.usage import Usage

# Instrumentations of these name them as the provider.
_FRAMEWORKS = ("langchain", "langgraph", "strands-agents", "gcp.vertex.agent", "unknown")


class Billing(Struct):
    """Who served a call, and at what price."""

    model: str | None = None
    """The one that was asked for."""
    response_model: str | None = None
    provider: str | None = None
    service_tier: str | None = None
    response_id: str | None = None
    cost: float | None = None

    def fill(self, **found: Any) -> None:
        """Set those that are not known yet."""
        for name, value in found.items():
            if value and getattr(self, name) is None:
                setattr(self, name, _dollars(value) if name == "cost" else _name(value))

    def fill_from(self, outcome: Outcome) -> None:
        self.fill(
            response_model=outcome.model,
            service_tier=outcome.service_tier,
            response_id=outcome.response_id,
        )
        self.cost = self.cost if outcome.cost is None else outcome.cost  # the provider knows best

    def settle(self) -> None:
        """Once all is filled in: the answering model is named only if it is another."""
        self.model = self.model or self.response_model
        if self.response_model == self.model:
            self.response_model = None


def _name(value: Any) -> str | None:
    value = unwrap(value)
    return value if isinstance(value, str) and value.lower() not in _FRAMEWORKS else None


def _dollars(value: Any) -> float | None:
    """Tools write zero for a model whose price they do not know."""
    with contextlib.suppress(*MISFIT):
        if 0 < (dollars := float(value)) < math.inf:
            return dollars
    return None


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
    billing: Billing = field(default_factory=Billing)
    usage: Usage | None = None
    params: Object = {}
    tools: Any = None
    finish: str | None = None
    first_token: int | None = None
    call_id: str | None = None
    http_status: int | None = None
    logs: list[LogRecord] | None = None
    is_patch: bool = False
    """Whether it only adds to a span that comes whole elsewhere."""
    exact: Record | None = None
    """The span itself, if tracetui exported it."""

    def time(self, name: str, value: Any, per_micro: int | None = None) -> int | None:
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
        self.meta[f"unreadable_{name}"] = value
        return None

    def set_payloads(self, given: Any, returned: Any) -> None:
        """Fill in the input and output. One that is known already leaves the other in `meta`."""
        for side, value in (("input", given), ("output", returned)):
            if getattr(self, side) is None:
                setattr(self, side, value)
            elif value is not None and value != getattr(self, side):
                self.meta[f"raw_{side}"] = value

    def add_usage(self, *found: Usage | None) -> None:
        """Zeros mean unknown. A later count of the same call may add details, and cached tokens."""
        for usage in found:
            if usage and usage.total:
                self.usage = _merged(self.usage, usage) if self.usage else usage

    def add_outcome(self, outcome: Outcome) -> None:
        self.add_usage(outcome.usage)
        self.finish = self.finish or outcome.finish
        self.billing.fill_from(outcome)

    def read_status(self, word: Any) -> None:
        """A word that nobody knows may mean anything, so it is not taken for good news."""
        if not word or str(word).lower().endswith("unset"):
            return
        status = status_of(word)
        if status in ("interrupted", "cancelled"):
            self.status = status
        elif status in ("error", None):
            self.failed = True
        if status is None:
            self.error = self.error or f"unknown status: {word!s:.80}"

    def add_meta(self, fields: Object) -> None:
        """Keep `fields`. One whose name is taken gets a prefix: masks go by how a name ends."""
        for key, value in fields.items():
            if value or not is_empty(value):
                while self.meta.setdefault(key, value) != value and value == value:
                    key = f"other.{key}"


def _merged(first: Usage, later: Usage) -> Usage:
    """`semconv.may_add_usage` must find, in a reply, whatever makes `later` count here."""
    is_same_call = later.output == first.output and later.input >= first.input
    is_dearer = later.cache_write or later.web_searches or later.file_searches
    has_cache_beside = later.input - first.input == later.cached != 0
    if first.total and not (is_same_call and (is_dearer or has_cache_beside)):
        return first
    counts: list[Any] = [
        old if new is None else new for old, new in zip(astuple(first), astuple(later), strict=True)
    ]
    return Usage(*counts)


def take_object(fields: Object, key: str) -> Object:
    """Remove and return an object, or JSON text of one. Anything else stays, to go to `meta`."""
    if found := as_object(fields.get(key)):
        del fields[key]
    return found
