"""The cost of a run's model calls, added up from the headers of its lines in any order."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from msgspec import Struct

from tracetui.spans.log.index.headers import LineHeader
from tracetui.spans.model.json_codec import loads
from tracetui.spans.model.span import ABSENT, CALL_KINDS, default_status, provider_in
from tracetui.spans.model.timestamps import to_micros
from tracetui.spans.model.usage import Cost

_NO_END = LineHeader()


class Bill(Struct, array_like=True, gc=False):
    """Each call is priced when its start and end have met, so only the unmatched take memory."""

    dollars: float = 0.0
    priced: int = 0
    unknown: int = 0
    odd: bool = False
    starts: dict[str | None, LineHeader] = {}
    ends: dict[str | None, LineHeader] = {}

    def add(self, headers: Iterable[LineHeader]) -> None:
        """`headers` are those that `of_calls` gives."""
        for header in headers:
            if header.raw_params:
                self._read_params(header)
            match header.event:
                case None:
                    self._price(header, header)
                case "start":
                    self._add_start(header)
                case "end":
                    self._add_end(header)
                case _:
                    self.odd |= header.event == "update"

    def _read_params(self, header: LineHeader) -> None:
        """They are dropped, as they would keep their whole line in memory."""
        if not header.provider:
            header.provider = _provider_in(params := bytes(header.raw_params))
            self.odd |= header.event == "start" and not header.provider and b'"@"' in params
        header.raw_params = ABSENT

    def merge(self, other: "Bill") -> None:
        self.dollars += other.dollars
        self.priced += other.priced
        self.unknown += other.unknown
        self.odd |= other.odd
        self.add([*other.starts.values(), *other.ends.values()])

    def total(self) -> Cost | None:
        """That of `run_cost`, if the run's entry is exact. None if it takes the whole run."""
        if self.odd:
            return None
        bill = Bill(self.dollars, self.priced, self.unknown) if self.starts else self
        for start in self.starts.values():
            bill._price(start, _NO_END)
        return Cost(bill.dollars, bill.priced, bill.unknown)

    def _add_start(self, start: LineHeader) -> None:
        if (end := self.ends.pop(start.id, None)) is None:
            self.starts[start.id] = start
        else:
            self._price(start, end)

    def _add_end(self, end: LineHeader) -> None:
        if (start := self.starts.pop(end.id, None)) is None:
            self.ends[end.id] = end
        else:
            self._price(start, end)

    def _price(self, start: LineHeader, end: LineHeader) -> None:
        if end.usage is None and (end.status or default_status(end.error, end.end)) == "error":
            return
        dollars = _pricing()(
            end.usage,
            end.model or start.model or start.name or "",
            (end.meta or start.meta) and (_response_model(end) or _response_model(start)),
            end.provider or start.provider,
            end.service_tier or start.service_tier,
            to_micros(start.start),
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
        if (
            h.cost is not None
            or (h.usage or h.error or h.status or h.model or h.provider or h.service_tier)
            if h.event in ("end", "update")
            else h.kind in CALL_KINDS
        )
    ]


def _response_model(header: LineHeader) -> str | None:
    answered = header.meta and header.meta.response_model
    return answered if isinstance(answered, str) else None


@cache
def _pricing() -> Callable[..., float | None]:
    from tracetui.spans.genai.pricing import call_price  # slow to import

    return call_price


@lru_cache(maxsize=64)
def _provider_in(params: bytes) -> str | None:
    return provider_in(loads(params))
