"""The cost of a run's model calls, added up from the headers of its lines in any order."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from operator import attrgetter

from msgspec import Struct

from tracetui.spans.log.index.headers import LineHeader
from tracetui.spans.model.json_codec import loads
from tracetui.spans.model.span import CALL_KINDS, default_status, provider_in
from tracetui.spans.model.timestamps import to_micros
from tracetui.spans.model.usage import Cost, Usage

_BILLING = attrgetter("usage", "cost", "error", "status", "model", "provider", "service_tier")
_NO_BILLING = _BILLING(LineHeader())


class _Facts(Struct, array_like=True, gc=False):
    """What one line says of a call."""

    name: str = ""
    start: int = 0
    model: str | None = None
    response_model: str | None = None
    provider: str | None = None
    service_tier: str | None = None
    usage: Usage | None = None
    cost: float | None = None
    failed: bool = False


class Bill(Struct, array_like=True, gc=False):
    """Each call is priced when its start and end have met, so only the unmatched take memory."""

    dollars: float = 0.0
    priced: int = 0
    unknown: int = 0
    odd: bool = False
    starts: dict[str, _Facts] = {}
    ends: dict[str, _Facts] = {}

    def add(self, headers: Iterable[LineHeader]) -> None:
        """`headers` are those that `of_calls` gives."""
        for header in headers:
            facts = _facts_of(header)
            if header.event == "end":
                self._add_end(header.id or "", facts)
            elif header.event == "update" or header.kind not in CALL_KINDS:
                self.odd |= header.event == "update"
            elif header.event is None:
                self._price(facts, facts)
            else:
                self.odd |= b'"@"' in bytes(header.raw_params) and not facts.provider
                self._add_start(header.id or "", facts)

    def merge(self, other: "Bill") -> None:
        self.dollars += other.dollars
        self.priced += other.priced
        self.unknown += other.unknown
        self.odd |= other.odd
        for span_id, start in other.starts.items():
            self._add_start(span_id, start)
        for span_id, end in other.ends.items():
            self._add_end(span_id, end)

    def total(self) -> Cost | None:
        """That of `run_cost`, if the run's entry is exact. None if it takes the whole run."""
        if self.odd:
            return None
        bill = Bill(self.dollars, self.priced, self.unknown)
        for start in self.starts.values():
            bill._price(start, _Facts())
        return Cost(bill.dollars, bill.priced, bill.unknown)

    def _add_start(self, span_id: str, start: _Facts) -> None:
        if (end := self.ends.pop(span_id, None)) is None:
            self.starts[span_id] = start
        else:
            self._price(start, end)

    def _add_end(self, span_id: str, end: _Facts) -> None:
        if (start := self.starts.pop(span_id, None)) is None:
            self.ends[span_id] = end
        else:
            self._price(start, end)

    def _price(self, start: _Facts, end: _Facts) -> None:
        if end.failed and end.usage is None:
            return
        dollars = _pricing()(
            end.usage,
            end.model or start.model or start.name,
            end.response_model or start.response_model,
            end.provider or start.provider,
            end.service_tier or start.service_tier,
            start.start,
            start.cost if end.cost is None else end.cost,
        )
        if dollars is None:
            self.unknown += 1
        else:
            self.dollars += dollars
            self.priced += 1


def of_calls(headers: Iterable[LineHeader]) -> list[LineHeader]:
    """Those that may bear on a price. An end does not say whether it is a model call's."""
    return [
        h
        for h in headers
        if h.kind in CALL_KINDS or (h.event in ("end", "update") and _BILLING(h) != _NO_BILLING)
    ]


def _facts_of(header: LineHeader) -> _Facts:
    answered = header.meta and header.meta.response_model
    params = header.raw_params
    return _Facts(
        name=header.name or "",
        start=to_micros(header.start) if header.start else 0,
        model=header.model,
        response_model=answered if isinstance(answered, str) else None,
        provider=header.provider or (_provider_in(bytes(params)) if params else None),
        service_tier=header.service_tier,
        usage=header.usage,
        cost=header.cost,
        failed=(header.status or default_status(header.error, header.end)) == "error",
    )


@cache
def _pricing() -> Callable[..., float | None]:
    from tracetui.spans.genai.pricing import call_price  # slow to import

    return call_price


@lru_cache(maxsize=64)
def _provider_in(params: bytes) -> str | None:
    return provider_in(loads(params))
