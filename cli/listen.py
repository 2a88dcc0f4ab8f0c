"""`tracetui listen`: receive OTLP over HTTP into a log."""

import click

from tracetui.cli.extras import needing_extra
from tracetui.cli.mask_options import json_mask, masking_options
from tracetui.cli.output import warn
from tracetui.spans.display.units import plural
from tracetui.tracers.masking_settings import MaskSettings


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
    help="Refuse a larger body, compressed or not.",
)
@masking_options
def command(
    output: str,
    port: int,
    host: str,
    max_size: int,
    masking: MaskSettings,
) -> None:
    """Receive OpenTelemetry spans over HTTP, into a log.

    Any language's SDK can send them, as protobuf or JSON, but not by gRPC, which many use unless
    OTEL_EXPORTER_OTLP_PROTOCOL says otherwise. Secrets are masked before they are written.

    The program must make spans itself: docs/other-tools.md has the set-up for LangGraph.js and for
    MLflow.

    \b
    Examples:
      tracetui listen -o run.jsonl
      export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf
      OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 ./app
      tracetui tail run.jsonl
    """
    import asyncio

    mask = json_mask(masking, shared=False)
    with needing_extra("otlp", "listen"):
        from tracetui.cli.otlp.receiver import Receiver

    receiver = Receiver(output, mask, max_size << 20, warn)
    asyncio.run(receiver.serve(host or "127.0.0.1", port))
    warn(f"wrote {plural(receiver.spans, 'span')} to {output}")
