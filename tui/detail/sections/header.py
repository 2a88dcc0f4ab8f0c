"""A span's heading, and its times, tokens and cost in a line or two."""

import os

from tracetui.spans.analysis.related_spans import last_heard
from tracetui.spans.display import units
from tracetui.spans.display.labels import label, route
from tracetui.spans.display.text import fit
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span
from tracetui.spans.model.usage import Cost, Usage
from tracetui.tui.base.styled_line import Line

_NOTED_SILENCE = 1_000_000


def heading(run: Run, span: Span) -> Line:
    dot = (" · ", "faint")
    return [
        *[(label(span, 60), ""), dot, (span.kind, span.kind), dot],
        *[(span.status, span.status), dot],
        (units.duration(run.end_of(span) - span.start), "text"),
    ]


def facts(run: Run, span: Span, usage: Usage | None, cost: Cost | None) -> list[Line]:
    """`usage` and `cost` are those of the span and all under it, where they are known yet."""
    caption: list[Line] = []
    if span.status == "running":
        silence = run.end_of(span) - last_heard(span)
        if silence >= _NOTED_SILENCE:
            caption.append([(f"silent for {units.duration(silence)}", "warning")])
    caption.append(_plain(f"{units.clock(span.start)}.{span.start // 1000 % 1000:03}"))
    if span.attempt:
        caption.append([(f"attempt {span.attempt}", "warning")])
    if span.step is not None:
        caption.append(_plain(f"step {span.step}"))
    caption += _tokens(span, (span.usage or usage) if span.kind == "model" else usage)
    if cost is not None and str(cost):
        caption.append(_figure(str(cost), "") if cost.priced else _plain("cost unknown"))
    if span.first_token is not None:
        caption.append(_figure(units.duration(span.first_token - span.start), " to first token"))
    if span.cached:
        caption.append(_plain("from a cache"))
    if span.finish:
        caption.append(_plain(f"finish: {fit(span.finish, 40)}"))
    if span.next:
        caption.append([("→ ", "muted"), (fit(route(span.next), 60), "")])
    if span.source:
        caption.append(_plain(fit(os.path.basename(span.source), 40)))
    return caption


def _tokens(span: Span, usage: Usage | None) -> list[Line]:
    if usage is None:
        unknown = span.kind == "model" and span.status != "running" and not span.cached
        return [_plain("tokens unknown")] if unknown else []
    cached = f" ({usage.cached:,} cached)" if usage.cached else ""
    reasoning = f" ({usage.reasoning:,} reasoning)" if usage.reasoning else ""
    return [
        [
            *_figure(f"{usage.input:,}", f" in{cached}, "),
            *_figure(f"{usage.output:,}", f" out{reasoning}"),
        ]
    ]


def _plain(text: str) -> Line:
    return [(text, "muted")]


def _figure(number: str, unit: str) -> Line:
    return [(number, ""), (unit, "muted")]
