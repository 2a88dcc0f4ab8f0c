"""`span`: a span for a block of the program's own code."""

import sys
from collections.abc import Mapping
from typing import Any, Self

import msgspec

from tracetui.spans.genai.usage import usage_of
from tracetui.spans.model.span import Kind
from tracetui.tracers.recorder import context
from tracetui.tracers.recorder.call import Call, check_kind
from tracetui.tracers.recorder.open_span import OpenSpan

_UNSET: Any = object()


class span:
    """Record a `with` block under whatever span is running. With no tracer it does nothing.

    ```python
    with span("rank", kind="model", input=prompt) as s:
        s.set(output=reply, model="my-model", usage={"input": 812, "output": 40})
    ```
    """

    def __init__(self, name: str, *, kind: Kind = "function", input: Any = _UNSET) -> None:
        check_kind(kind)
        self._name, self._kind = str(name), kind
        self._payloads = {} if input is _UNSET else {"input": input}
        self._call: Call | None = None

    def __enter__(self) -> Self:
        self._call = Call(context.places(), self._name, self._kind, {}, lambda: self._payloads)
        self._call.__enter__()
        context.scope.pin(sys._getframe(1))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        call, self._call = self._call, None
        if call is not None:
            context.scope.unpin(sys._getframe(1))
            call.__exit__(kind, error, traceback)
            if error is None:
                call.end(lambda _: {})

    def set(
        self,
        *,
        output: Any = _UNSET,
        model: str | None = None,
        provider: str | None = None,
        usage: Mapping[str, Any] | None = None,
        cost: float | None = None,
        finish: str | None = None,
    ) -> None:
        """Record what is known by now. A later call replaces what it gives again.

        `usage` is `{"input": N, "output": N}` or a provider's own, and `cost` is in dollars.
        """
        call = self._call
        if not call:
            return
        given = {"model": model, "provider": provider, "cost": cost, "finish": finish}
        call.fields |= {name: value for name, value in given.items() if value is not None}

        def record(span: OpenSpan) -> None:
            if usage is not None and (counts := usage_of(span.run.plain(usage))):
                call.fields["usage"] = msgspec.to_builtins(counts)
            if output is not _UNSET:  # at once, as the program may go on to change it
                span.run.update(span.id, {}, {"output": output})

        call.each(record)
