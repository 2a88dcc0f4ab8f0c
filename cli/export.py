"""`tracetui export`: write runs in another format, or send them over OTLP."""

import contextlib
import dataclasses
import gzip
import os
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence

import click

from tracetui.cli import options
from tracetui.cli.extras import needing_extra
from tracetui.cli.mask_options import json_mask, masking_options
from tracetui.cli.output import printable_json, write
from tracetui.spans.exporters.jsonl import as_log
from tracetui.spans.exporters.masked_span import BulkMask, Mask
from tracetui.spans.log import Log
from tracetui.spans.model.errors import InputError
from tracetui.tracers.masking_settings import PERSONAL, MaskSettings
from tracetui.tracers.system import replace


@click.command()
@options.files_argument
@options.run_option("all")
@options.where_option
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False),
    help="Write here, not to standard output. A name that ends in .gz is compressed.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["log", "otlp", "chrome"]),
    help="A log (the default), OTLP JSON lines, or a Chrome trace for Perfetto.",
)
@click.option("--endpoint", metavar="URL", help="Send the runs there, as OTLP over HTTP.")
@click.option("--send", is_flag=True, help="Send them to OTEL_EXPORTER_OTLP_ENDPOINT.")
@click.option(
    "--follow",
    is_flag=True,
    help="Send spans as they end, until Ctrl-C. Started again, it goes on from there.",
)
@masking_options
@click.option(
    "--keep-personal", is_flag=True, help="Send emails, phone and card numbers as they are."
)
def command(
    files: Sequence[str],
    choice: str,
    where: str | None,
    output: str | None,
    form: str | None,
    endpoint: str | None,
    send: bool,
    follow: bool,
    masking: MaskSettings,
    keep_personal: bool,
) -> None:
    """Write runs in another format, or send them over OTLP.

    Secrets are masked. In what is sent, so are emails, phone numbers and card numbers.

    \b
    Examples:
      tracetui export run.jsonl --run last -o bug.jsonl
      tracetui export run.jsonl --format chrome -o perfetto.json
      tracetui export run.jsonl --endpoint http://localhost:6006 --follow
    """
    if not send and endpoint is None:
        if follow:
            raise click.UsageError("--follow goes with --endpoint or --send")
        mask = json_mask(masking)
        with options.read_log(files) as log:
            _refuse_input(log, output)
            traces = options.require_runs(log, choice, where)
            _save(_pieces(log, traces, form, mask), output)
        return
    if output or form not in (None, "otlp"):
        raise click.UsageError("what is sent is OTLP, and goes to no file: drop -o and --format")
    if not keep_personal:
        masking = dataclasses.replace(masking, details=[*masking.details, *PERSONAL])
    if not _send(files, choice, where, endpoint, follow, json_mask(masking)):
        sys.exit(1)


def _pieces(log: Log, traces: list[str], form: str | None, mask: BulkMask) -> Iterator[bytes]:
    if form in (None, "log"):
        return as_log(log, traces, mask)
    from tracetui.spans.exporters import chrome, otlp  # slow to import

    return (chrome.as_chrome if form == "chrome" else otlp.as_otlp)(log, traces, mask)


def _send(
    files: Sequence[str],
    choice: str,
    where: str | None,
    endpoint: str | None,
    follow: bool,
    mask: Mask,
) -> bool:
    from tracetui.spans.search import run_matches
    from tracetui.spans.search.query import parse

    with needing_extra("otlp", "sending"):
        from tracetui.cli.otlp.send_following import send_following
        from tracetui.cli.otlp.send_once import send_once
        from tracetui.cli.otlp.sender import Sender

    sender = Sender(endpoint)
    if not follow:
        with options.read_log(files) as log:
            return send_once(log, options.require_runs(log, choice, where), sender, mask)
    if choice != "all":
        raise click.UsageError("--follow takes every run, or those that --where chooses")
    query = None if where is None else parse(where)
    with options.open_log(files, follow=True) as log:
        return send_following(
            log, lambda trace: query is None or run_matches(log, query, trace), where, sender, mask
        )


def _refuse_input(log: Log, output: str | None) -> None:
    for source in log.index.sources:
        with contextlib.suppress(OSError):
            target = os.stat(1 if output is None or output == "-" else output)
            given = os.stat(0 if source.path == "-" else source.path)
            if stat.S_ISREG(target.st_mode) and os.path.samestat(target, given):
                raise InputError(f"{source.name} is being read: export to another file")


def _save(pieces: Iterable[bytes], output: str | None) -> None:
    """A file appears whole or not at all, and only its owner may read it, as with a log."""
    if output is None or output == "-":
        for piece in pieces:
            write(printable_json(piece))
        return
    try:
        if os.path.exists(output) and not os.path.isfile(output):  # a pipe or a device
            with open(output, "wb") as device:
                device.writelines(pieces)
            return
        path = os.path.realpath(output)
        with tempfile.TemporaryDirectory(prefix=".tracetui-", dir=os.path.dirname(path)) as folder:
            draft = os.path.join(folder, os.path.basename(path))
            with gzip.open(draft, "wb", 6) if output.endswith(".gz") else open(draft, "wb") as file:
                file.writelines(pieces)
            os.chmod(draft, 0o600)
            replace(draft, path)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror or error}") from None
