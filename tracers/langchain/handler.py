"""LangChain's callbacks, turned into the starts and ends of spans.

Each method catches its own faults and says so once: LangChain would log one for every event.
"""

import sys
import weakref
from typing import Any
from uuid import UUID

from tracetui.tracers.langchain import chains, private_api, reply_notes, tools
from tracetui.tracers.langchain.current import enter_leaf
from tracetui.tracers.langchain.metadata import added_labels
from tracetui.tracers.langchain.model_call import ModelCall, pieces
from tracetui.tracers.langchain.runs import Step, key_of, step_at, table_of
from tracetui.tracers.recorder import context, notes
from tracetui.tracers.recorder.open_span import NO_LABELS, OpenSpan
from tracetui.tracers.recorder.options import Fields, Options
from tracetui.tracers.recorder.span_recorder import SpanRecorder
from tracetui.tracers.signals import is_from_signal


class Handler(context.BaseTracer):
    """It gains `BaseCallbackHandler` as a base once the program has imported that."""

    run_inline = True  # or an async run would call us on a pool thread, late and out of context

    # LangChain reads one of these for each event, and its own are properties.
    ignore_chain = ignore_llm = ignore_chat_model = ignore_agent = ignore_retriever = False
    ignore_retry = ignore_custom_event = True

    def __init__(self, recorder: SpanRecorder, options: Options) -> None:
        self.recorder, self.options = recorder, options
        self._runs = table_of(recorder)

    @property
    def raise_error(self) -> bool:
        """LangChain asks this when a callback has raised, and otherwise swallows the exception."""
        error = sys.exception()
        return error is not None and is_from_signal(error)

    def on_chain_start(self, serialized: Fields | None, inputs: Any, **event: Any) -> None:
        try:
            if step := self._new_step("chain", serialized, event):
                fields, payloads = chains.started(step, inputs, event, private_api.sender())
                self._start(step, event, fields, payloads)
        except Exception as fault:
            self._report(fault, event.get("parent_run_id"))

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **event: Any) -> None:
        try:
            if step := self._ending(run_id):
                chains.end(step, outputs, event.get("inputs"))
        except Exception as fault:
            self._report(fault, run_id)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **event: Any) -> None:
        try:
            if step := self._ending(run_id):
                inputs = event.get("inputs")  # those of a streamed chain
                context.fail(step, error, {}, {} if inputs is None else {"input": inputs})
        except Exception as fault:
            self._report(fault, run_id)

    on_tool_error = on_retriever_error = on_chain_error

    def on_chat_model_start(
        self, serialized: Fields | None, messages: list[list[Any]], **event: Any
    ) -> None:
        self._start_model(serialized, messages[0] if messages else [], event)

    def on_llm_start(self, serialized: Fields | None, prompts: list[str], **event: Any) -> None:
        self._start_model(serialized, [{"role": "user", "content": p} for p in prompts], event)

    def _start_model(self, serialized: Fields | None, prompt: list[Any], event: Fields) -> None:
        try:
            if not (step := self._new_step("model", serialized, event)):
                return
            invocation, metadata = event.get("invocation_params") or {}, event.get("metadata") or {}
            step.model_call = call = ModelCall(prompt, invocation, metadata, private_api.sender())
            step.reports_reply = call.is_an_integration
            fields = dict(call.fields)
            context.make_answerable(step, fields, call.payloads, call.unlisted)
            self._start(step, event, fields, call.payloads)
            enter_leaf(step, self)
        except Exception as fault:
            self._report(fault, event.get("parent_run_id"))

    def on_llm_new_token(
        self,
        token: Any,
        *,
        run_id: UUID,
        chunk: Any = None,
        parent_run_id: UUID | None = None,
        tags: list[str] | None = None,
        **event: Any,
    ) -> None:
        try:
            step = self._runs.open.get(getattr(run_id, "int", None))
            if step is None or step.twin or step.copies > 1:  # rare, and this runs for each token
                step = self._streaming(run_id)
            if not (step and step.model_call):
                return
            step.model_call.chunks.append(chunk)
            stream = step.stream or step.open_stream()
            if token and type(token) is str:
                stream.add(token)
                return
            for part, text in pieces(token, chunk):
                stream.add(text, part)
        except Exception as fault:
            self._report(fault, run_id)

    def on_stream_event(self, event: Any, *, run_id: UUID, **more: Any) -> None:
        """What a model sends in place of tokens when its caller asked for protocol events."""
        try:
            if (step := self._streaming(run_id)) and step.model_call:
                for part, text in step.model_call.event(event):
                    step.open_stream().add(text, part)
        except Exception as fault:
            self._report(fault, run_id)

    def on_llm_end(self, response: Any, *, run_id: UUID, **event: Any) -> None:
        try:
            if (step := self._ending(run_id)) and step.model_call:
                fields, output = step.model_call.ended(response)
                has_notes = output is not None and step.run.options.content
                noted = reply_notes.of_reply(step, response, fields) if has_notes else {}
                step.end(fields, notes.ended(step, output, noted))
        except Exception as fault:
            self._report(fault, run_id)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **event: Any) -> None:
        try:
            if (step := self._ending(run_id)) and step.model_call:
                fields, output = step.model_call.failed(error, event.get("response"))
                context.fail(step, error, fields, {} if output is None else {"output": output})
        except Exception as fault:
            self._report(fault, run_id)

    def on_tool_start(self, serialized: Fields | None, input_str: str, **event: Any) -> None:
        try:
            if step := self._new_step("tool", serialized, event):
                if serialized and "name" in serialized:  # a model does not ask for a `run_name`
                    step.name = str(serialized["name"])
                fields, payloads = tools.started(step, input_str, event, private_api.sender())
                self._start(step, event, fields, payloads)
        except Exception as fault:
            self._report(fault, event.get("parent_run_id"))

    def on_tool_end(self, output: Any, *, run_id: UUID, **event: Any) -> None:
        try:
            if step := self._ending(run_id):
                step.end(*tools.ended(step, output))
        except Exception as fault:
            self._report(fault, run_id)

    def on_retriever_start(self, serialized: Fields | None, query: str, **event: Any) -> None:
        try:
            if step := self._new_step("retriever", serialized, event):
                self._start(step, event, *tools.retrieval(step, query, private_api.sender()))
                enter_leaf(step, self)
        except Exception as fault:
            self._report(fault, event.get("parent_run_id"))

    def on_retriever_end(self, documents: Any, *, run_id: UUID, **event: Any) -> None:
        try:
            if step := self._ending(run_id):
                step.end({}, notes.ended(step, documents, notes.of_value(documents)))
        except Exception as fault:
            self._report(fault, run_id)

    def _streaming(self, run_id: UUID) -> Step | None:
        """The step that is to take this token. One that started several times takes it once."""
        step = self._runs.find(key_of(run_id))
        if step is None or step.copies <= 1:
            return step
        step.tokens_seen += 1
        return step if step.tokens_seen % step.copies == 1 else None

    def _ending(self, run_id: UUID) -> Step | None:
        """The step that is to end now. One that started several times ends with the last."""
        step = self._runs.find(key_of(run_id))
        if step is None:
            return None
        step.copies -= 1
        return step if step.copies == 0 else None

    def _new_step(self, kind: str, serialized: Fields | None, event: Fields) -> Step | None:
        """None if this start has come before, through another tracer of the same log."""
        key, metadata = key_of(event["run_id"]), event.get("metadata")
        if key in self._runs.open and self._runs.count_repeat(key, metadata):
            return None
        parent_key = key_of(event.get("parent_run_id"))
        parent: OpenSpan | None = self._runs.open.get(parent_key)
        above = parent
        if type(above) is not Step or above.twin or context.may_have_inner_span():  # rare
            parent = self._parent(parent_key)
            if type(parent) is Step and parent.sent is metadata and parent.kind == kind == "model":
                parent = parent.parent  # `generate` starts all of its prompts, one after another
            above = step_at(parent)
        name = str(event.get("name") or _class_name(serialized))
        namespace = above.namespace if above else None
        return Step(
            name, kind, parent, key=key, sent=metadata, namespace=namespace, table=self._runs
        )

    def _parent(self, key: Any) -> OpenSpan | None:
        step = self._runs.find(key)
        if step is None:  # a fresh list of callbacks, or another tracer's span, broke the link
            key = context.framework.running()[0]
            step = self._runs.find(key)
        parent = context.innermost_span(self.recorder, key, step)
        if context.foreign_parent is None:
            return parent
        return context.foreign_parent(context.Place(self, self._options(), parent), key, True)

    def _options(self) -> Options:
        return context.strictest(
            self, private_api.handlers() if self.recorder.has_mixed_options else ()
        )

    def _start(self, step: Step, event: Fields, fields: Fields, payloads: Fields) -> None:
        options = self._options() if self.recorder.has_mixed_options else self.options
        inherited = step.parent.labels if step.parent else NO_LABELS
        labels = added_labels(step.sent or NO_LABELS, event.get("tags") or (), inherited)
        self.recorder.start(step, options, labels, fields, payloads)
        self._runs.add(step)
        if step.root is None and step.kind != "graph" and type(event["run_id"]) is UUID:
            # A cancelled model, tool or retriever may send no end, but it lets go of its id.
            step.id_watch = weakref.ref(event["run_id"], lambda _: self._abandon(step))

    def _abandon(self, step: Step) -> None:
        with self.recorder.guard(step):
            step.end({"status": "cancelled"}, {})

    def _report(self, fault: Exception, run_id: Any) -> None:
        self.recorder.report(fault, self._runs.find(key_of(run_id)))


def _class_name(serialized: Fields | None) -> Any:
    described = serialized or {}
    return described.get("name") or (described.get("id") or ["Unnamed"])[-1]
