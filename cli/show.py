"""`tracetui show`: a run as a tree, a transcript, Markdown or JSON, or one span whole."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import click

from tracetui.cli import options
from tracetui.cli.mask_options import json_mask, masking_options
from tracetui.cli.output import columns, json_lines, text_lines, write
from tracetui.spans.exporters.masked_span import Mask
from tracetui.spans.log import Log
from tracetui.spans.model.errors import InputError
from tracetui.spans.model.ids import ids_meant
from tracetui.spans.model.run import Run
from tracetui.spans.model.serialize import as_line
from tracetui.spans.model.span import Span
from tracetui.tracers.masking_settings import MaskSettings


@click.command()
@options.files_argument
@options.run_option("last")
@options.where_option
@click.option("--helpers", is_flag=True, help="Also list routers, runnables and idle hooks.")
@click.option("--transcript", is_flag=True, help="Print the conversation, each message once.")
@click.option("--markdown", is_flag=True, help="Print compact Markdown, findings first.")
@click.option(
    "--budget",
    type=click.IntRange(min=200),
    metavar="N",
    help="At most N characters of Markdown for a run.  [default: 8000]",
)
@click.option("--span", "span_id", metavar="ID", help="Print one span whole, by its id's end.")
@options.json_option
@masking_options
def command(
    files: Sequence[str],
    choice: str,
    where: str | None,
    helpers: bool,
    transcript: bool,
    markdown: bool,
    budget: int | None,
    span_id: str | None,
    as_json: bool,
    masking: MaskSettings,
) -> None:
    """Print a run's tree, with its waterfall.

    With --where and no --run, --transcript takes every run that matches.
    Markdown, which --span prints too, has its secrets masked.

    \b
    Examples:
      tracetui show run.jsonl
      tracetui show run.jsonl --run 156407f9 --json | jq 'select(.kind == "tool")'
      tracetui show run.jsonl --markdown --budget 4000   # for a coding agent
      tracetui show run.jsonl --transcript --where thread:kim
      tracetui show run.jsonl --span 317e7e0c
    """
    markdown = markdown or budget is not None
    if markdown and as_json:
        raise click.UsageError("choose one of --markdown and --json")
    if transcript and (markdown or as_json or span_id is not None):
        raise click.UsageError("--transcript does not go with --markdown, --json or --span")
    mask = _mask(masking, prints_markdown=markdown or (span_id is not None and not as_json))
    with options.read_log(files) as log:
        if span_id is not None:
            traces = options.require_runs(log, _all_unless_given(choice), where)
            write(_span_text(*find_span(log, traces, span_id), mask))
        elif transcript:
            _print_transcript(log, _all_unless_given(choice) if where else choice, where)
        else:
            choose = options.choose_runs if choice == "all" else options.require_runs
            render = _as_json if as_json else _renderer(mask, budget, helpers)
            _print_apart(log.map_runs(render, choose(log, choice, where)), as_json)


def _mask(masking: MaskSettings, *, prints_markdown: bool) -> Mask | None:
    """None unless Markdown is printed."""
    if prints_markdown:
        return json_mask(masking)
    if masking.details or masking.patterns or masking.functions:
        raise click.UsageError("only Markdown is masked; add --markdown, or use `tracetui export`")
    return None


def _as_json(run: Run) -> bytes:
    return json_lines(map(as_line, run.spans))


def _renderer(mask: Mask | None, budget: int | None, helpers: bool) -> Callable[[Run], bytes]:
    if mask:
        from tracetui.spans.views.markdown import (  # the rules are slow to import
            BUDGET,
            run_markdown,
        )

        return lambda run: run_markdown(run, budget or BUDGET, mask).encode()
    from tracetui.cli.show_tree import tree_lines

    room = columns()
    return lambda run: text_lines(tree_lines(run, room, helpers=helpers))


def _print_transcript(log: Log, choice: str, where: str | None) -> None:
    from tracetui.cli.show_transcript import transcript_lines

    runs = transcript_lines(log, options.require_runs(log, choice, where), columns())
    _print_apart(map(text_lines, runs), as_json=False)


def _all_unless_given(choice: str) -> str:
    """Every run, unless `--run` is given."""
    source = click.get_current_context().get_parameter_source("choice")
    return "all" if source is click.core.ParameterSource.DEFAULT else choice


def _print_apart(runs: Iterable[bytes], as_json: bool) -> None:
    for number, data in enumerate(runs):
        write(b"\n" + data if number and not as_json else data)


def find_span(log: Log, traces: list[str], span_id: str) -> tuple[Run, Span]:
    from tracetui.spans.search import runs_that_may_match  # slow to import
    from tracetui.spans.search.prefilter import fold
    from tracetui.spans.search.query import Query

    def matches(run: Run) -> list[tuple[str, str]]:
        return [(run.trace, each) for each in ids_meant(span_id, run.by_id)]

    # Only in our own format do ids stand in the bytes as they are shown, and not all even there.
    query = Query((fold(span_id),))
    likely = runs_that_may_match(log, query, traces) if log.index.shard.is_plain else []
    found = list(chain.from_iterable(log.map_runs(matches, likely or traces)))
    meant = set(ids_meant(span_id, {each for _, each in found}))
    found = [pair for pair in found if pair[1] in meant]
    if not found:
        raise InputError(f"no span's id ends in {span_id!r}")
    if len(found) > 1:
        raise InputError(f"{len(found)} spans' ids end in {span_id!r}; give more of it, or --run")
    run = log.run(found[0][0])
    return run, run.by_id[found[0][1]]


def _span_text(run: Run, span: Span, mask: Mask | None) -> bytes:
    if mask is None:
        return json_lines([as_line(span)])
    from tracetui.spans.views.markdown import span_markdown

    return span_markdown(run, span, mask).encode()
