"""The agents and tools of Pydantic AI. Its model calls go over HTTP."""

import sys
from functools import partial
from typing import Any

from tracetui.tracers.capture.patching import guard, hide_frame, patch
from tracetui.tracers.recorder import context, notes
from tracetui.tracers.recorder.call import Call
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields


def hook(pydantic_ai: Any) -> None:
    # First, as an agent's span promises a rerun that its tools are wrapped.
    patch(sys.modules["pydantic_ai.tool_manager"].ToolManager, "_raw_execute", _execute_tool)
    patch(pydantic_ai.Agent, "iter", _iter)  # every way to run an agent goes through it


def _iter(iterate: Any) -> Any:
    def wrapper(self: Any, user_prompt: Any = None, **options: Any) -> Any:
        with guard("pydantic_ai"):
            if options.get("infer_name", True):  # from its caller's variables, which we would hide
                self._infer_name(sys._getframe())
        return _AgentRun(iterate(self, user_prompt, **options), self, user_prompt)

    return wrapper


class _AgentRun:
    def __init__(self, inner: Any, agent: Any, prompt: Any) -> None:
        self._inner, self._agent = inner, agent
        self._payloads = {} if prompt is None else {"input": prompt}
        self._call: Call | None = None
        self._run: Any = None

    async def __aenter__(self) -> Any:
        with guard("pydantic_ai"):
            name = str(self._agent.name or "agent")
            self._call = Call(context.places(captured=True), name, "graph", {}, self._payloads.copy)
            self._call.wrapping_tools().__enter__()
        try:
            self._run = await self._inner.__aenter__()
        except BaseException as error:
            self._end(error)
            hide_frame(error)
            raise
        return self._run

    async def __aexit__(self, kind: Any, error: BaseException | None, traceback: Any) -> Any:
        try:
            is_handled = await self._inner.__aexit__(kind, error, traceback)
        except BaseException as raised:
            self._end(raised)
            hide_frame(raised)
            raise
        self._end(None if is_handled else error)
        return is_handled

    def _end(self, error: BaseException | None) -> None:
        if self._call is None:
            return
        self._call.__exit__(None, error, None)
        self._call.end(self._ended_with)

    def _ended_with(self, span: OpenSpan) -> Fields:
        if not self._run.result:
            return {}
        output = self._run.result.output
        span.is_paused |= isinstance(output, sys.modules["pydantic_ai"].DeferredToolRequests)
        return {"output": output}


def _execute_tool(execute: Any) -> Any:
    async def wrapper(manager: Any, validated: Any, *args: Any, **kwargs: Any) -> Any:
        call = None
        with guard("pydantic_ai"):
            call = _begin_tool(validated.call, validated.validated_args)
        try:
            if not call:
                return await execute(manager, validated, *args, **kwargs)
            with call:
                try:
                    result = await call.target(execute)(manager, validated, *args, **kwargs)
                except Exception as error:
                    call.each(partial(_end_if_deferred, error))
                    raise
                return call.returned(result)
        except BaseException as error:
            hide_frame(error)
            raise

    return wrapper


def _end_if_deferred(error: Exception, span: OpenSpan) -> None:
    """These exceptions are how a tool waits for a person, or for work done elsewhere."""
    library = sys.modules["pydantic_ai"]
    if isinstance(error, library.ApprovalRequired | library.CallDeferred):
        span.end({"status": "interrupted"}, {"rerun_notes": notes.of_error(error)})


def _begin_tool(asked: Any, arguments: Any) -> Call:
    places = context.places(captured=True, may_start_run=False)
    fields = {"call_id": str(asked.tool_call_id)}
    return Call(
        places, str(asked.tool_name), "tool", fields, lambda: {"input": arguments}, unlisted={}
    )
