"""A run as compact Markdown within a size budget, for a coding agent or a bug report."""

import json
import re
from collections import Counter
from collections.abc import Container, Iterator
from heapq import nlargest
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from msgspec.structs import replace

from tracetui.spans.analysis.error_origins import error_origins
from tracetui.spans.analysis.file_changes import file_changes
from tracetui.spans.analysis.intervals import own_time
from tracetui.spans.analysis.repeats import repeats_of
from tracetui.spans.display import units
from tracetui.spans.display.labels import (
    DROPPED,
    dropped_input,
    http_status,
    label,
    logged,
    rerun_of,
    route,
    stop_line,
    tested,
)
from tracetui.spans.display.series import Series
from tracetui.spans.display.text import fit, printable, printable_lines
from tracetui.spans.display.tree_rows import HELPER_KINDS
from tracetui.spans.exporters.masked_span import Mask, masked_run
from tracetui.spans.findings import Finding, check
from tracetui.spans.genai.coerce import filled
from tracetui.spans.genai.media import binary_in
from tracetui.spans.genai.messages import read_message, role_of
from tracetui.spans.genai.replies import reply_message
from tracetui.spans.genai.types import Message
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.run import Run
from tracetui.spans.model.serialize import as_line
from tracetui.spans.model.span import FIELDS, PAYLOADS, LogRecord, Span, Trait
from tracetui.tracers.serialize.json_masker import JsonMasker

BUDGET = 8_000
"""Characters; about 2,000 tokens."""
_SHORTEST_VALUE, _LONGEST_VALUE = 48, 2_000
_ROW = 80
"""Less than a span takes with its values at their shortest."""
_DEEPEST_INDENT = 8
_FINDINGS_OF_A_RULE = 5
_SLOWEST = 3
_FOR_RERUNS = [field.key for field in FIELDS if Trait.NOTE in field.traits]
_BLOCKS = ("traceback", "stack", *[name for name in PAYLOADS if name not in _FOR_RERUNS])
_HINT = (
    "Values are cut, and show only the newest message. `tracetui show --span ID` prints one whole."
)


def run_markdown(run: Run, budget: int = BUDGET, mask: Mask | None = None) -> str:
    """At most `budget` characters: findings first, then as many spans as fit.

    Spans with findings, the slowest, and the run's beginning and end are kept before others.
    `mask` takes the place of the tracer's own masking of secrets.
    """
    run = masked_run(run, mask or JsonMasker())
    findings = check(run)
    lines = _heading(run)
    lines += _findings(run, findings, (budget - _size(lines)) * 2 // 3)
    opening = ["", "## Spans", "", _HINT, ""]
    if spans := _spans(run, findings, budget - _size(lines) - _size(opening)):
        lines += opening + spans
    while lines and _size(lines) > budget:
        lines.pop()
    return _text(lines)


def span_markdown(run: Run, span: Span, mask: Mask | None = None) -> str:
    """All that is known of one span, with its findings first and its values whole."""
    run = masked_run(run, mask or JsonMasker())
    span = run.by_id[span.id]
    lines = [f"# {_row(run, span)}", ""]
    lines += _stop_lines(span)
    if findings := [found for found in check(run) if span.id in (found.span, *found.related)]:
        lines += ["## Findings", "", *(_finding(run, found) for found in findings), ""]
    fields = as_line(span) | {"meta": run.meta_of(span) or None}
    lines += ["## Fields", "", *_field_lines(fields)]
    if span.logs:
        lines += ["", "## Log records", "", *_block("\n".join(map(_record, span.logs)))]
    lines += _file_lines(run, span)
    for title, value in _sections(fields):
        lines += ["", f"## {title}", "", *_block(value)]
        lines += _dropped_lines(span) if title == "Input" else []
    return _text(lines)


def _stop_lines(span: Span) -> list[str]:
    if not (where := printable(stop_line(span, with_code=True))):
        return []
    state = _stuck(span).capitalize() if span.status == "running" else "Stopped"
    return [f"{state} {_plain(where)}", ""]


def _dropped_lines(span: Span) -> list[str]:
    keys = dropped_input(span)
    return ["", f"✗ {DROPPED}: {_code(keys)}"] if keys else []


def _stuck(span: Span) -> str:
    return "repeating" if repeats_of(span) else "silent"


def _file_lines(run: Run, span: Span) -> Iterator[str]:
    for change in file_changes(run, span):
        yield from ["", f"## File {_code(change.path)}, {change.verb}", ""]
        yield from _block("\n".join(change.diff()), "diff")


def _record(record: LogRecord) -> str:
    source = " ".join(filter(None, [units.clock(record.time), record.level, record.logger]))
    head = f"{source}: {record.text}" if record.text else source
    return f"{head}\n{record.traceback.rstrip()}" if record.traceback else head


def _sections(fields: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name in filter(fields.__contains__, _BLOCKS):
        value = json.loads(dumps(fields[name]))
        if name == "output" and role_of(value) and (reply := read_message(value)).reasoning:
            yield "Thinking", "\n\n".join(reply.reasoning)
            value = replace(reply, reasoning=[]).to_log()
        yield name.capitalize(), value


def _field_lines(fields: dict[str, Any]) -> Iterator[str]:
    for name, value in fields.items():
        if name not in ("name", "kind", "logs", *_BLOCKS, *_FOR_RERUNS) and value is not None:
            yield f"- {name}: {_code(_as_text(value))}"


def _heading(run: Run) -> list[str]:
    summary = run.summary
    facts = [
        summary.status,
        *[_plain(fit(fact, 120)) for fact in (tested(summary), rerun_of(run)) if fact],
        *(["**lost lines**"] if summary.incomplete else []),
        units.run_elapsed(run),
        units.plural(summary.spans, "span"),
        units.plural(summary.model_calls, "model call"),
        units.plural(summary.tool_calls, "tool call"),
        *([units.plural(summary.usage.total, "token")] if summary.usage else []),
    ]
    title = f"# Run {_code(short_id(run.trace))}: {_code(fit(summary.name, 48))}"
    return [title, "", ", ".join(facts)]


def _findings(run: Run, findings: list[Finding], room: int) -> list[str]:
    lines = ["", "## Findings", ""]
    room -= _size(lines) + 60
    of_rule: Counter[str] = Counter()
    shown = 0
    for finding in findings:
        of_rule[finding.rule] += 1
        if of_rule[finding.rule] <= _FINDINGS_OF_A_RULE:
            line = _finding(run, finding)
            room -= len(line) + 1
            if room < 0 and shown:
                break
            lines.append(line)
            shown += 1
    if more := len(findings) - shown:
        lines.append(f"- and {more:,} more: `tracetui check` lists them")
    return lines if findings else [*lines, "None."]


def _finding(run: Run, finding: Finding) -> str:
    place = _place(run.by_id[finding.span])
    return f"- **{finding.level}** {finding.rule}, at {place}: {_plain(finding.message)}"


def _place(span: Span) -> str:
    return f"{span.kind} {_code(label(span))} {_code(short_id(span.id))}"


def _spans(run: Run, findings: list[Finding], room: int) -> list[str]:
    series = _series(run, findings)
    spans = _without_repeats(run, series)
    wanted = _by_importance(run, spans, findings, max(1, room // 40))
    count = min(len(wanted), max(1, room // _ROW))
    while count > 0:
        rows = list(_rows(run, spans, set(wanted[:count]), series))
        cells = _LONGEST_VALUE
        while (size := _size(lines := _render(rows, cells))) > room and cells > _SHORTEST_VALUE:
            cells = max(_SHORTEST_VALUE, cells * 3 // 4)
        if size <= room:
            return lines
        count = min(count - 1, count * room // size)
    return []


def _series(run: Run, findings: list[Finding]) -> Series:
    apart = {each for finding in findings for each in (finding.span, *finding.related[:2])}
    series = Series(run, apart)
    for _ in series.find():
        pass
    return series


def _without_repeats(run: Run, series: Series) -> list[Span]:
    repeats = {call.id for call in series.repeats}
    for span in run.spans if repeats else ():
        if span.parent in repeats:
            repeats.add(span.id)
    return [span for span in run.spans if span.id not in repeats]


def _by_importance(run: Run, spans: list[Span], findings: list[Finding], most: int) -> list[Span]:
    """At most `most` of `spans`, each after its nearest ancestors."""
    steps = [s for s in spans if s.kind not in HELPER_KINDS or s.id in run.tops]
    marked = [run.by_id[finding.span] for finding in findings[:most]]
    related = [run.by_id[other] for finding in findings[:8] for other in finding.related[:2]]
    slowest = _slowest(run, steps)
    ends = chain.from_iterable(zip(steps[:most], reversed(steps), strict=False))
    return _with_ancestors(run, chain([run.root], marked[:8], related, slowest, marked, ends), most)


def _slowest(run: Run, steps: list[Span]) -> list[Span]:
    """By their own time, which few need measured: it is no more than their whole time."""
    slowest: list[tuple[int, Span]] = []
    for span in sorted(steps, key=lambda span: span.start - run.end_of(span)):
        if len(slowest) == _SLOWEST and run.end_of(span) - span.start <= slowest[-1][0]:
            break
        slowest = nlargest(_SLOWEST, [*slowest, (own_time(run, span), span)], key=itemgetter(0))
    return [span for _, span in slowest]


def _with_ancestors(run: Run, spans: Iterator[Span], most: int) -> list[Span]:
    wanted: dict[Span, None] = {}
    for span in spans:
        if len(wanted) >= most:
            break
        above = list(islice(run.ancestors(span), 3))
        wanted |= dict.fromkeys([each for each in above[::-1] if each.kind != "chain"] + [span])
    return list(wanted)


def _rows(
    run: Run, spans: list[Span], kept: set[Span], series: Series
) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each row's text and its values. A row without values counts the spans left out there."""
    depths: list[int] = []  # of the shown ancestors
    left_out = 0
    origins = _shown_origins(run, kept)
    for span in spans:
        while depths and depths[-1] >= span.depth:
            depths.pop()
        if span not in kept:
            left_out += 0 if span.kind in HELPER_KINDS else len(series.calls.get(span.id, [span]))
            continue
        indent = "  " * min(len(depths), _DEEPEST_INDENT)
        if left_out:
            yield f"{indent}- … {units.plural(left_out, 'span')}", []
        row = ", ".join(filter(None, [_row(run, span), series.times(span)]))
        yield f"{indent}- {row}", list(_values(span, origins))
        depths.append(span.depth)
        left_out = 0
    if left_out:
        yield f"- … {units.plural(left_out, 'span')}", []


def _shown_origins(run: Run, kept: set[Span]) -> set[Span]:
    """Where each error began, or else the nearest span above that is kept."""
    paths = (chain([origin], run.ancestors(origin)) for origin in error_origins(run))
    return {next((span for span in path if span in kept), run.root) for path in paths}


def _render(rows: list[tuple[str, list[tuple[str, str]]]], cells: int) -> list[str]:
    return [
        row + "".join([f"; {name} {_code(fit(text, cells))}" for name, text in values])
        for row, values in rows
    ]


def _row(run: Run, span: Span) -> str:
    facts = [
        _place(span),
        units.elapsed(run, span),
        "" if span.status == "ok" else f"**{span.status}**",
        http_status(span),
        span.served,
        f"attempt {span.attempt}" if span.attempt else "",
        f"{span.usage.input}+{span.usage.output} tokens" if span.usage else "",
        f"→ {_code(fit(route(span.next), 60))}" if span.next else "",
    ]
    return " ".join(filter(None, facts))


def _values(span: Span, origins: Container[Span]) -> Iterator[tuple[str, str]]:
    if span.error and span in origins:
        yield "error", span.error
    if span.stack and (where := stop_line(span, with_code=True)):
        yield _stuck(span), where
    if count := logged(span):
        yield f"{count}, last", _last_warning(span)
    if span.raw_interrupt:
        yield "asks", _gist(span.interrupt)
    if dropped := dropped_input(span):
        yield "dropped from its input", dropped
    if span.kind != "graph" or not span.depth:  # a subgraph repeats its node
        yield from _payloads(span)


def _last_warning(span: Span) -> str:
    last = [record for record in span.logs or () if record.is_warning][-1]
    return last.text or last.logger or last.level


def _payloads(span: Span) -> Iterator[tuple[str, str]]:
    if span.raw_input and span.kind != "node":  # a node reads what earlier ones wrote
        yield "in", _gist(span.input)
    output = span.partial_output or span.output
    if span.kind == "model" and (reasoning := reply_message(output).reasoning):
        yield "thought", _gist("\n".join(reasoning))
    if span.raw_output or output:
        yield "out", _gist(output)


def _gist(value: Any) -> str:
    if isinstance(value, dict) and not role_of(value):
        value = {key: _newest(item) for key, item in value.items()}
    return _as_text(_newest(value))[: 2 * _LONGEST_VALUE]


def _newest(value: Any) -> Any:
    """Of a conversation or a message, what was last said."""
    last = value[-1] if isinstance(value, list) and value else value
    if not role_of(last):
        return value
    message = read_message(last)
    content = "\n".join([_part_text(part, message) for part in message.parts])
    calls = [{call.name: call.args} for call in message.calls]
    return filled({"content": content, "calls": calls}) if calls else content


def _part_text(part: Any, message: Message) -> str:
    """A picture or another block must not crowd out the words."""
    if binary := binary_in(part):
        return f"[{binary.media_type}]"
    is_attachment = not isinstance(part, str) and message.text
    return fit(_as_text(part), _SHORTEST_VALUE) if is_attachment else _as_text(part)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else dumps(value).decode(errors="replace")


def _text(lines: list[str]) -> str:
    return "".join([line + "\n" for line in lines])


def _size(lines: list[str]) -> int:
    return sum(map(len, lines)) + len(lines)


def _plain(text: str) -> str:
    """`text`, with whatever Markdown would obey escaped."""
    return re.sub(r"[\\`*<\[~&]|(?<![^\W_])_", r"\\\g<0>", text)


def _code(text: str) -> str:
    text = printable(text) or " "
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _block(value: Any, language: str = "text") -> list[str]:
    is_text = isinstance(value, str)
    text = value if is_text else json.dumps(value, ensure_ascii=False, indent=1)
    fence = _fence(text, 3)
    return [fence + (language if is_text else "json"), *printable_lines(text.rstrip("\n")), fence]


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
