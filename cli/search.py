"""`tracetui search`: the spans that match a query."""

from collections.abc import Sequence

import click

from tracetui.cli import options
from tracetui.cli.output import columns, json_lines, text_lines, write
from tracetui.spans.display import units
from tracetui.spans.display.labels import label
from tracetui.spans.display.text import fit, width
from tracetui.spans.log import Log
from tracetui.spans.model.errors import InputError
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.run import Run
from tracetui.spans.model.serialize import as_line
from tracetui.spans.search import search_run
from tracetui.spans.search.hits import Hit
from tracetui.spans.search.narrowing import (
    Sifted,
    candidates,
    narrow,
    needs_whole_runs,
    run_to_search,
    sift,
)
from tracetui.spans.search.prefilter import first_place
from tracetui.spans.search.query import Query, parse

_QUERY_MAY_START_WITH_A_DASH = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


@click.command(context_settings=_QUERY_MAY_START_WITH_A_DASH)
@click.argument("text", metavar="QUERY")
@options.files_argument
@options.run_option("all")
@options.where_option
@click.option(
    "--all", "every", is_flag=True, help="Find every span that holds the word, not just the first."
)
@options.json_option
def command(
    text: str, files: Sequence[str], choice: str, where: str | None, every: bool, as_json: bool
) -> int:
    """Find spans by their text and their fields.

    A word or "quoted phrase" matches in any case, where it first appears in a run. Several find
    each span that holds them all. Terms test fields: kind: status: name: model: thread: wrote:
    next: run: id: meta.KEY: duration> tokens> cost> errors>. A leading - negates, a,b means either,
    and * stands for any text. Exits with 1 if nothing matches.

    \b
    Examples:
      tracetui search paris run.jsonl
      tracetui search --all 'kind:model "refund policy"' run.jsonl   # the prompts that had it
      tracetui search 'kind:tool status:error' run.jsonl
      tracetui search '"rate limit" duration>2s -name:retry*' logs/ --json
    """
    query, room = read_query(text, every=every), columns()

    def render(trace: str) -> bytes:
        run = run_to_search(log, query, sifted, trace, whole_spans=as_json)
        if as_json:
            return json_lines(as_line(hit.span) for hit in _hits_by_start(run, query))
        return describe_hits(query, room, run)

    matched = False
    with options.open_log(files) as log:
        sifted, traces = _candidates(log, query, choice, where)
        for data in log.map_traces(render, traces):
            write(data)
            matched |= bool(data)
    return 0 if matched else 1


def read_query(text: str, *, every: bool) -> Query:
    query = parse(text, every=every)
    if query == Query(every=every):
        raise InputError("the query is empty")
    return query


def describe_hits(query: Query, room: int, run: Run) -> bytes:
    """A line for each span of `run` that matches."""
    return text_lines(_describe(hit, query, room) for hit in _hits_by_start(run, query))


def _hits_by_start(run: Run, query: Query) -> list[Hit]:
    return sorted(search_run(run, query), key=lambda hit: hit.span.start)


def _candidates(
    log: Log, query: Query, choice: str, where: str | None
) -> tuple[Sifted | None, list[str]]:
    """Read as much of `log` as it takes. Returns the sifted index, and the runs to search."""
    log.poll_all()
    if sifted := sift(log, query) if choice == "all" else None:
        sifted.finish(fork=True)
    if not (sifted and narrow(log, sifted, whole_runs=bool(where) or needs_whole_runs(query))):
        options.read_whole(log)
    if log.generation:
        raise InputError("the log was truncated or replaced while it was being read")
    traces = options.choose_runs(log, choice, where)
    return sifted, candidates(log, sifted, traces) if sifted else traces


def _describe(hit: Hit, query: Query, room: int) -> str:
    span = hit.span
    took = "-" if span.duration is None else units.duration(span.duration)
    ids = f"{short_id(span.trace)} {short_id(span.id)}"
    lead = f"{ids}  {units.STATUS_GLYPHS[span.status]} {took:>6}  {span.kind} {label(span)}"
    if hit.field in ("", "name", "model"):
        return f"{lead}  {fit(span.error or '', max(24, room - width(lead) - 2))}"
    lead += f"  {hit.field}: "
    start = first_place(hit.line, query.words)
    shown = hit.line if start <= 20 else "…" + hit.line[start - 16 :]
    return lead + fit(shown.strip(), max(40, room - width(lead)))
