"""The libraries that are captured. Each is hooked once the program has imported it."""

from functools import cache, partial
from importlib import import_module
from typing import Any

from tracetui.tracers.capture.patching import report
from tracetui.tracers.import_hooks import when_imported

# The library's module, and ours, whose `hook` is given it.
SOURCES = {
    "httpx": "http.httpx_hook",
    "httpx2": "http.httpx_hook",
    "requests": "http.requests_hook",
    "logging": "log_records",
    "threading": "threads",
    "concurrent.futures.thread": "threads",
    "langsmith.run_helpers": "langsmith_runs",
    "opentelemetry.sdk.trace": "otel_spans",
    "agents": "openai_agents",
    "pydantic_ai": "pydantic_agents",
    "starlette.responses": "web_streams",
}


@cache
def connect() -> None:
    for library in SOURCES:
        when_imported(library, partial(_hook, library))


def _hook(library: str, module: Any) -> None:
    try:
        import_module(f"{__package__}.{SOURCES[library]}").hook(module)
    except Exception as fault:
        report(library, fault)
