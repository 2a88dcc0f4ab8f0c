"""A span's heading, and its times, tokens and cost in a line or two."""

import os
from collections.abc import Iterator

from tracetui.spans.analysis.related_spans import last_heard
from tracetui.spans.display import units
from tracetui.spans.display.labels import label, route
from tracetui.spans.display.text import fit
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import CALL_KINDS, Span
from tracetui.spans.model.usage import Cost, Usage
from tracetui.tui.base.styled_line import Line

_NOTED_SILENCE = 1_000_000
_SERVED = {"recorded": "answered from the recording", "given": "given by --answer", "live": "live"}


def heading(run: Run, span: Span) -> Line:
    dot = (" · ", "faint")
    return [
        *[(label(span, 120), ""), dot, (span.kind, span.kind), dot],
        *[(span.status, span.status), dot],
        (units.elapsed(run, span), "text"),
    ]


def facts(run: Run, span: Span, usage: Usage | None, cost: Cost | None) -> list[Line]:
    """`usage` and `cost` are those of the span and all under it, where they are known yet."""
    own_usage = span.usage if span.kind in CALL_KINDS else None
    return [
        *_progress(run, span),
        *_test(span),
        *_tokens(span, own_usage or usage),
        *_cost(span, cost),
        *_model_call(span),
        *([[("→ ", "muted"), (fit(route(span.next), 60), "")]] if span.next else []),
        *([_plain(fit(os.path.basename(span.source), 40))] if span.source else []),
    ]


def _progress(run: Run, span: Span) -> Iterator[Line]:
    silence = run.end_of(span) - last_heard(span) if span.status == "running" else 0
    if silence >= _NOTED_SILENCE:
        yield [(f"silent for {units.duration(silence)}", "warning")]
    yield _plain(f"{units.clock(span.start)}.{span.start // 1000 % 1000:03}")
    if span.served:
        yield [(_SERVED[span.served], "warning" if span.served == "live" else "accent")]
    if span.attempt:
        yield [(f"attempt {span.attempt}", "warning")]
    if span.http_status is not None:
        yield [(f"HTTP {span.http_status}", "error" if span.status == "error" else "muted")]
    if span.step is not None:
        yield _plain(f"step {span.step}")


def _test(span: Span) -> Iterator[Line]:
    if outcome := span.test_outcome:
        yield [(f"test {outcome}", "error" if outcome == "failed" else "muted")]


def _tokens(span: Span, usage: Usage | None) -> Iterator[Line]:
    if usage is not None:
        read = _details({"cached": usage.cached, "written to cache": usage.cache_write})
        written = _details({"reasoning": usage.reasoning})
        tokens_in = _figure(f"{usage.input:,}", f" in{read}, ")
        yield [*tokens_in, *_figure(f"{usage.output:,}", f" out{written}")]
        if searches := _details({"web": usage.web_searches, "file": usage.file_searches}):
            yield _plain(f"searches{searches}")
    elif span.kind in CALL_KINDS and span.status != "running" and not span.cached:
        yield _plain("tokens unknown")


def _details(counts: dict[str, int | None]) -> str:
    known = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    return known and f" ({known})"


def _cost(span: Span, cost: Cost | None) -> Iterator[Line]:
    if span.kind in CALL_KINDS and span.cost is not None:
        yield _figure(str(Cost.of(span.cost)).removeprefix("~"), " reported")
    elif cost is not None and cost.priced:
        yield _figure(str(cost), "")
    elif cost is not None and cost.unknown and span.status != "running":
        yield _plain("cost unknown")


def _model_call(span: Span) -> Iterator[Line]:
    if span.first_token is not None:
        yield _figure(units.duration(span.first_token - span.start), " to first token")
    if span.cached:
        yield _plain("from a cache")
    forms = {"finish: {}": span.finish, "{}": span.provider, "{} tier": span.service_tier}
    for form, value in forms.items():
        if value:
            yield _plain(form.format(fit(value, 40)))


def _plain(text: str) -> Line:
    return [(text, "muted")]


def _figure(number: str, unit: str) -> Line:
    return [(number, ""), (unit, "muted")]
