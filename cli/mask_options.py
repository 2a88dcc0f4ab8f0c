"""The masking options that `run`, `listen`, `export` and `show` share."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from tracetui.spans.model.errors import InputError
from tracetui.tracers.masking_settings import PERSONAL, MaskSettings

if TYPE_CHECKING:
    from tracetui.tracers.serialize.json_masker import JsonMasker


def masking_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options, and gives the command one checked parameter, `masking: MaskSettings`."""

    @click.option(
        "--mask",
        "details",
        type=click.Choice(PERSONAL),
        multiple=True,
        help="Mask these besides secrets.",
    )
    @click.option(
        "--mask-pattern", "patterns", metavar="REGEX", multiple=True, help="Mask what this matches."
    )
    @click.option(
        "--mask-function",
        "functions",
        metavar="MODULE:NAME",
        multiple=True,
        help="Pass all text through this function.",
    )
    @click.option("--no-mask", is_flag=True, help="Mask nothing, not even secrets.")
    @functools.wraps(command)
    def with_masking(
        details: Sequence[str],
        patterns: Sequence[str],
        functions: Sequence[str],
        no_mask: bool,
        **others: Any,
    ) -> Any:
        masking = MaskSettings(not no_mask, details, patterns, functions)
        _check(masking)
        return command(masking=masking, **others)

    return with_masking


def _check(masking: MaskSettings) -> None:
    if not masking.enabled and (masking.details or masking.patterns or masking.functions):
        raise click.UsageError("--no-mask cannot go with an option that adds to the mask")
    for pattern in masking.patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise InputError(f"--mask-pattern {pattern!r} is not a pattern: {error}") from None
    for function in masking.functions:
        if not re.fullmatch(r"[\w.]+:[\w.]+", function):
            raise InputError(f"--mask-function takes MODULE:NAME, not {function!r}")


def json_mask(masking: MaskSettings, *, shared: bool = True) -> "JsonMasker":
    """The function that masks a JSON value so. `JsonMasker` says what `shared` is."""
    from tracetui.tracers.serialize.json_masker import JsonMasker  # slow, and seldom needed

    try:
        return JsonMasker(masking.mask(), shared=shared)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"--mask-function names no function: {error}") from None
