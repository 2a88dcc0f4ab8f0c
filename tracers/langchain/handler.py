"""LangChain's callbacks, turned into the starts and ends of spans.

Each method catches its own faults and says so once: LangChain would log one for every event.
"""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage
from langchain_core.outputs import LLMResult

from tracetui.tracers.langchain import models, nodes, private_api, tools
from tracetui.tracers.langchain.exceptions import fail
from tracetui.tracers.langchain.metadata import added_labels
from tracetui.tracers.recorder.open_spans import OpenSpan, SpanRecorder, key_of
from tracetui.tracers.recorder.options import Options
from tracetui.tracers.recorder.run_writer import Fields
from tracetui.tracers.recorder.token_stream import TokenStream
from tracetui.tracers.serialize.messages import text_of


class Handler(BaseCallbackHandler):
    run_inline = True  # or an async run would call us on a pool thread, late and out of context

    # LangChain reads one of these for each event, and its own are properties.
    ignore_chain = ignore_llm = ignore_chat_model = ignore_agent = ignore_retriever = False
    ignore_retry = ignore_custom_event = True

    def __init__(self, recorder: SpanRecorder, options: Options) -> None:
        self.recorder = recorder
        self.options = options

    def on_chain_start(self, serialized: Fields | None, inputs: Any, **event: Any) -> None:
        try:
            if not self._is_repeat(event):
                self._start_chain(serialized, inputs, event, private_api.sender())
        except Exception as fault:
            self.recorder.report(fault)

    def _start_chain(
        self, serialized: Fields | None, inputs: Any, event: Fields, frame: Any
    ) -> None:
        name = event.get("name")
        parent = self.recorder.parent_for(key_of(event.get("parent_run_id")))
        metadata = event.get("metadata") or {}
        namespace = metadata.get("langgraph_checkpoint_ns")
        if private_api.is_graph(frame):
            name = self._name(serialized, name)
            self._start(parent, name, "graph", event, {}, {"input": inputs}).frame = frame
        elif (
            parent and namespace != parent.namespace and name == metadata.get("langgraph_node", "")
        ):
            self._start_node(parent, name, inputs, event, frame)
        elif parent and parent.visit is not None and private_api.is_router(frame):
            if not name or name == "RunnableCallable":
                name = private_api.router_name(frame)
            self._start(parent, name, "router", event, {}, {"input": inputs})
        else:  # a streamed chain starts with a placeholder, and gives its input at its end
            given = inputs.get("input") if type(inputs) is dict and len(inputs) == 1 else None
            payloads = {} if type(given) is str and not given else {"input": inputs}
            self._start(parent, self._name(serialized, name), "chain", event, {}, payloads)

    def _start_node(
        self, graph: OpenSpan, name: str, state: Any, event: Fields, frame: Any
    ) -> None:
        metadata = event["metadata"]
        namespace, step = metadata["langgraph_checkpoint_ns"], metadata.get("langgraph_step")
        if graph.kind == "chain" and _is_step(event):
            graph.kind = "graph"
            graph.run.update(graph.id, {"kind": "graph"}, {})
        attempts = graph.attempts
        if attempts is None or graph.step != step:
            attempts = graph.attempts = {}
            graph.step = step
        attempt = attempts[namespace] = attempts.get(namespace, 0) + 1
        fields: Fields = {"step": step} if type(step) is int else {}
        if attempt > 1:
            fields["attempt"] = attempt
        visit = private_api.visit(frame)
        code = visit[0].code if visit else None
        if visit and code:
            fields["source"] = visit[0].source
        kind = "chain" if name == "__start__" else "node"
        span = self._start(graph, name, kind, event, fields, {"input": state})
        span.namespace, span.visit, span.code = namespace, visit or (), code

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **event: Any) -> None:
        try:
            if not (span := self._ending(run_id)):
                return
            fields: Fields = {}
            if span.kind == "node":
                fields, outputs = nodes.returned(outputs, span)
            elif span.kind == "graph":
                is_paused = span.frame and private_api.is_paused(span.frame)
                if span.is_paused if is_paused is None else is_paused:
                    fields["status"] = "interrupted"
                if span.root and span.root.kind != "graph" and is_paused is not None:
                    span.root.is_paused = is_paused
            elif span.is_paused:
                fields["status"] = "interrupted"
            payloads = {"output": outputs}
            if (inputs := event.get("inputs")) is not None:
                payloads["input"] = inputs
                if span.root is None:
                    fields |= span.run.asked(inputs)
            self.recorder.end(span, fields, payloads)
        except Exception as fault:
            self.recorder.report(fault)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **event: Any) -> None:
        try:
            if span := self._ending(run_id):
                fail(self.recorder, span, error, event.get("inputs"))
        except Exception as fault:
            self.recorder.report(fault)

    on_llm_error = on_tool_error = on_retriever_error = on_chain_error

    def on_chat_model_start(
        self, serialized: Fields | None, messages: list[list[BaseMessage]], **event: Any
    ) -> None:
        self._start_model(serialized, messages[0] if messages else [], event)

    def on_llm_start(self, serialized: Fields | None, prompts: list[str], **event: Any) -> None:
        self._start_model(serialized, [{"role": "user", "content": p} for p in prompts], event)

    def _start_model(self, serialized: Fields | None, prompt: list[Any], event: Fields) -> None:
        try:
            if self._is_repeat(event):
                return
            invocation, metadata = event.get("invocation_params") or {}, event.get("metadata") or {}
            model = models.model_name(invocation, metadata) or private_api.model_id(
                private_api.sender()
            )
            payloads = {"input": prompt, **models.request(invocation, metadata)}
            fields = {"model": model} if model else {}
            self._start_call(serialized, "model", event, fields, payloads).model = model
        except Exception as fault:
            self.recorder.report(fault)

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
            span = self.recorder.open.get(getattr(run_id, "int", None))  # `find`, without its calls
            if (span is None or span.twin) and not (span := self.recorder.find(key_of(run_id))):
                return
            if span.copies > 1:
                span.tokens_seen += 1
                if span.tokens_seen % span.copies != 1:
                    return
            if span.stream is None:
                span.stream = TokenStream(span.run, span.id)
            span.stream.add(token if type(token) is str else text_of(token))
        except Exception as fault:
            self.recorder.report(fault)

    def on_stream_event(self, event: Any, *, run_id: UUID, **more: Any) -> None:
        """What a model sends in place of tokens when its caller asked for protocol events."""
        delta = event.get("delta") if isinstance(event, dict) else None
        if isinstance(delta, dict):
            self.on_llm_new_token([delta], run_id=run_id)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **event: Any) -> None:
        try:
            if span := self._ending(run_id):
                fields, output = models.reply(response, span.model)
                self.recorder.end(span, fields, {"output": output})
        except Exception as fault:
            self.recorder.report(fault)

    def on_tool_start(self, serialized: Fields | None, input_str: str, **event: Any) -> None:
        try:
            if self._is_repeat(event):
                return
            fields: Fields = {}
            if call_id := event.get("tool_call_id"):
                fields["call_id"] = str(call_id)
            arguments = event.get("inputs")
            code, schema = private_api.tool_of(private_api.sender())
            if code:
                fields["source"] = private_api.source_of(code)
            if ignored := tools.misnamed(arguments, schema):
                fields["dropped"] = [self.options.masker.text(key) for key in ignored]
            if arguments is None:
                arguments = input_str
            if serialized and "name" in serialized:  # a `run_name` is not what a model asks for
                event["name"] = serialized["name"]
            self._start_call(serialized, "tool", event, fields, {"input": arguments}).code = code
        except Exception as fault:
            self.recorder.report(fault)

    def on_tool_end(self, output: Any, *, run_id: UUID, **event: Any) -> None:
        try:
            if span := self._ending(run_id):
                fields, output = tools.result(output, span.run.options)
                self.recorder.end(span, fields, {"output": output})
        except Exception as fault:
            self.recorder.report(fault)

    def on_retriever_start(self, serialized: Fields | None, query: str, **event: Any) -> None:
        try:
            if not self._is_repeat(event):
                self._start_call(serialized, "retriever", event, {}, {"input": query})
        except Exception as fault:
            self.recorder.report(fault)

    def on_retriever_end(self, documents: Sequence[Any], *, run_id: UUID, **event: Any) -> None:
        self.on_chain_end(documents, run_id=run_id)

    def _is_repeat(self, event: Fields) -> bool:
        """Whether this start has come before, through another tracer of the same log."""
        span = self.recorder.open.get(key_of(event["run_id"]))
        while span and span.sent is not event.get("metadata"):
            span = span.twin
        if span:
            span.copies += 1
        return span is not None

    def _ending(self, run_id: UUID) -> OpenSpan | None:
        """The span that is to end now. One that started several times ends with the last."""
        span = self.recorder.find(key_of(run_id))
        if span is None:
            return None
        span.copies -= 1
        return span if span.copies == 0 else None

    def _start_call(
        self, serialized: Fields | None, kind: str, event: Fields, fields: Fields, payloads: Fields
    ) -> OpenSpan:
        parent = self.recorder.parent_for(key_of(event.get("parent_run_id")))
        name = self._name(serialized, event.get("name"))
        return self._start(parent, name, kind, event, fields, payloads)

    def _name(self, serialized: Fields | None, given: Any) -> str:
        if not given and serialized:
            given = serialized.get("name") or (serialized.get("id") or [None])[-1]
        name = str(given or "Unnamed")
        # A `run_name` may be made of a question or a URL. A short identifier is the code's own.
        return name if len(name) < 19 and name.isidentifier() else self.options.masker.text(name)

    def _start(
        self,
        parent: OpenSpan | None,
        name: str,
        kind: str,
        event: Fields,
        fields: Fields,
        payloads: Fields,
    ) -> OpenSpan:
        metadata = event.get("metadata")
        labels = added_labels(
            metadata or {}, event.get("tags") or [], parent.labels if parent else {}
        )
        span = self.recorder.start(parent, self.options, name, kind, labels, fields, payloads)
        self.recorder.register(span, event["run_id"], metadata)
        return span


def _is_step(event: Fields) -> bool:
    """Whether a node is a graph's own: a task may be called from any chain."""
    return any(str(tag).startswith("graph:step:") for tag in event.get("tags") or ())
