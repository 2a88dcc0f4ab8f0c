"""How the program was started: what a run's root says, so that it can be rerun."""

import json
import os
import sys
import time
from functools import cache, lru_cache

import psutil

from tracetui.tracers.autoinstrument import LAUNCH_VARIABLE, launch_id
from tracetui.tracers.recorder.options import Fields, Options
from tracetui.tracers.serialize.to_json import Serializer

_LONGEST_COMMAND = 2000  # each run repeats it, and `python -c` may be given a whole program

recording: str | None = None
"""The log that answers this process's calls, during a rerun."""


def this_launch() -> Fields:
    """Its `id` and its `command`: those of `tracetui run`, or else of this process."""
    return json.loads(os.environ.get(LAUNCH_VARIABLE, "null")) or _own()


@cache
def _own() -> Fields:
    return {"id": launch_id(psutil.Process().create_time()), "command": sys.orig_argv}


def started(launch: str) -> int:
    """When the program with this launch's id started, in seconds since the epoch."""
    return int(launch[:8], 16)


def root_fields(options: Options) -> Fields:
    return _launched(options) | {"recording": recording} if recording else _launched(options)


@lru_cache(maxsize=16)
def _launched(options: Options) -> Fields:
    launch = this_launch()
    fields: Fields = {"launch": launch["id"]}
    if options.content and sum(map(len, launch["command"])) <= _LONGEST_COMMAND:
        fields |= Serializer(options.masker).payload({"command": list(launch["command"])})
    if offset := time.localtime().tm_gmtoff:
        fields["utc_offset"] = offset
    return fields
