"""`tracetui listen`: receive OTLP over HTTP into a log."""

from collections.abc import Sequence

import click

from tracetui.cli.mask_options import chosen_mask, mask_options
from tracetui.cli.otlp import needing_extra
from tracetui.cli.output import warn
from tracetui.spans.display.units import plural


@click.command()
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False),
    default="run.jsonl",
    show_default=True,
    help="The log to append to.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=4318,
    show_default=True,
    help="0 picks a free one.",
)
@click.option(
    "--host", metavar="ADDRESS", default="127.0.0.1", show_default=True, help="Where to listen."
)
@click.option(
    "--max-size",
    type=click.IntRange(1, 511),
    metavar="MIB",
    default=64,
    show_default=True,
    help="Refuse a larger body, packed or unpacked.",
)
@mask_options
def command(
    output: str,
    port: int,
    host: str,
    max_size: int,
    details: Sequence[str],
    patterns: Sequence[str],
    no_mask: bool,
) -> None:
    """Receive OpenTelemetry spans over HTTP, into a log.

    Any language's SDK can send them, as protobuf or JSON. Secrets are masked before they are
    written.

    \b
    Examples:
      tracetui listen -o run.jsonl
      OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 node app.js
      tracetui tail run.jsonl
    """
    import asyncio

    mask = chosen_mask(details, patterns, no_mask, shared=False)
    with needing_extra("listen"):
        from tracetui.cli.otlp.receiver import Receiver

    receiver = Receiver(output, mask, max_size << 20, warn)
    asyncio.run(receiver.serve(host or "127.0.0.1", port))
    warn(f"wrote {plural(receiver.spans, 'span')} to {output}")
