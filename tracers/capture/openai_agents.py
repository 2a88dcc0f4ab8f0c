"""The agents and function tools of the OpenAI Agents SDK. Its model calls go over HTTP.

Its spans are patched, because a program that calls `set_trace_processors` would remove a processor.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from tracetui.spans.genai.coerce import unwrap
from tracetui.tracers.capture.patching import guard, hide_frame, patch
from tracetui.tracers.recorder import context
from tracetui.tracers.recorder.call import Call

_INVOKE = "_invoke_function_tool_with_metadata"


@dataclass
class _Open:
    call: Call
    earlier: BaseException | None
    """The exception that was being handled when it began."""
    error: str | None = None
    """What the SDK has marked it with. A streamed run raises only later, in its consumer."""


_open: dict[int, _Open] = {}  # by the id of the SDK's span


def hook(agents: Any) -> None:
    if "agents.tracing.spans" not in sys.modules:
        return  # a program's own package of that name
    # First, as an agent's span promises a rerun that its tools are wrapped.
    for module in ("agents.tool", "agents.run_internal.tool_execution"):
        patch(sys.modules[module], _INVOKE, _invoke_tool)
    spans, traces = agents.tracing.spans, agents.tracing.traces
    for kind, begin in [
        (spans.SpanImpl, _begin_agent),
        (spans.NoOpSpan, _begin_agent),
        (traces.TraceImpl, _begin_workflow),
        (traces.NoOpTrace, _begin_workflow),
    ]:
        patch(kind, "start", partial(_start, begin))
        patch(kind, "finish", _finish)
    for kind in (spans.SpanImpl, spans.NoOpSpan):
        patch(kind, "set_error", _set_error)


def _begin_agent(span: Any) -> Call | None:
    if span.span_data.type != "agent":
        return None
    call = Call(context.places(captured=True), str(span.span_data.name), "graph", {}, dict)
    return call.wrapping_tools()


def _begin_workflow(trace: Any) -> Call:
    """Outside any run, this keeps the agents that hand off to each other in one."""
    places = [place for place in context.places(captured=True) if place.parent is None]
    name = "Agent workflow" if trace.name == "no-op" else str(trace.name)
    return Call(places, name, "graph", {}, dict)


def _start(begin: Callable[[Any], Call | None], start: Any) -> Any:
    def wrapper(span: Any, *args: Any, **kwargs: Any) -> Any:
        with guard("agents"):
            if id(span) not in _open and (call := begin(span)):
                call.__enter__()
                _open[id(span)] = _Open(call, sys.exception())
        return start(span, *args, **kwargs)

    return wrapper


def _finish(finish: Any) -> Any:
    def wrapper(span: Any, *args: Any, **kwargs: Any) -> Any:
        error = sys.exception()  # the SDK finishes its spans in a `finally`
        with guard("agents"):
            if id(span) in _open:
                _end(_open.pop(id(span)), error)
        return finish(span, *args, **kwargs)

    return wrapper


def _end(ending: _Open, error: BaseException | None) -> None:
    call, said = ending.call, ending.error
    call.__exit__(None, None if error is ending.earlier else error, None)
    if said:
        call.each(lambda span: span.end(span.reported_failure(said), {}))
        parents = [span.parent for span in call.spans.values()]
        for workflow in list(_open.values()):
            if any(span in parents for span in workflow.call.spans.values()):
                workflow.error = said
    call.end(lambda _: {})


def _set_error(set_error: Any) -> Any:
    def wrapper(span: Any, error: Any) -> Any:
        with guard("agents"):
            if id(span) in _open:
                _open[id(span)].error = str(error["message"])
        return set_error(span, error)

    return wrapper


def _invoke_tool(invoke: Any) -> Any:
    async def wrapper(*args: Any, **given: Any) -> Any:
        call = None
        with guard("agents"):
            call = _begin_tool(given["function_tool"], given["context"], given["arguments"])
        try:
            if not call:
                return await invoke(*args, **given)
            with call:
                result = await call.target(invoke, _result)(*args, **given)
        except BaseException as error:
            hide_frame(error)
            raise
        with guard("agents"):
            _end_tool(call, result)
        return result

    return wrapper


def _begin_tool(tool: Any, tool_context: Any, arguments: str) -> Call:
    fields = {"call_id": str(tool_context.tool_call_id)}
    places = context.places(captured=True, may_start_run=False)
    payloads = {"input": unwrap(arguments)}
    return Call(places, str(tool.name), "tool", fields, lambda: payloads, unlisted={})


def _result(output: Any, has_failed: bool) -> Any:
    return sys.modules["agents.tool"]._FunctionToolInvocationResult(output, has_failed)


def _end_tool(call: Call, result: Any) -> None:
    """By default the SDK turns a tool's exception into text for the model."""
    if result.is_sdk_generated_error:
        said = str(result.output)
        call.each(lambda span: span.end(span.reported_failure(said), {"output": said}))
    call.returned(result.output)
