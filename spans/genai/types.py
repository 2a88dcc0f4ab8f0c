"""The parts of a model call, whichever provider's shapes they were read from."""

from typing import Any

from msgspec import Struct, to_builtins

from tracetui.spans.genai.coerce import Object, filled
from tracetui.spans.model.usage import Usage


class ToolCall(Struct):
    """A call that a model asked for."""

    id: str | None
    name: str
    """Empty if the model gave none."""
    args: Any
    error: str | None = None
    """Why the arguments could not be parsed."""
    extra: Object = {}
    result: "Message | None" = None
    """The message that answers it, once `conversation.paired` has looked."""
    span: str | None = None
    """The id of the tool span that ran it, for a caller that has found it."""

    def to_log(self) -> Object:
        call = {"id": self.id, "name": self.name, "args": self.args}
        return call | filled({"error": self.error}) | self.extra


class Message(Struct):
    role: str
    """`system`, `user`, `assistant`, `tool` or a custom role; empty if the value names none."""
    value: Any
    """What it was read from."""
    content: Any = ""
    """Without reasoning and calls: text, blocks if any is more than text, or a tool's result."""
    parts: list[Any] = []
    """The content as it reads: each text as a string, and anything else as it is."""
    reasoning: list[str] = []
    calls: list[ToolCall] = []
    """Those for the program to run. A provider's own tools stay among the parts."""
    id: str | None = None
    name: str | None = None
    call_id: str | None = None
    """Of the call that a tool's message answers."""
    failed: bool = False
    extra: Object = {}
    """Whatever else it holds."""

    @property
    def text(self) -> str:
        return "\n".join([part for part in self.parts if isinstance(part, str)])

    def to_log(self) -> Object:
        """In the form that `docs/format.md` describes."""
        plain = {"role": self.role, "content": self.content}
        if not (self.calls or self.reasoning or self.extra or self.call_id or self.name or self.id):
            return plain | {"status": "error"} if self.failed else plain
        details = {
            "tool_calls": [call.to_log() for call in self.calls if not call.error],
            "invalid_tool_calls": [call.to_log() for call in self.calls if call.error],
            "reasoning": "\n\n".join(self.reasoning),
            "tool_call_id": self.call_id,
            "name": self.name,
            "id": self.id,
            "status": "error" if self.failed else None,
        }
        return plain | self.extra | filled(details)


class ToolSchema(Struct):
    """A tool that a model was offered."""

    name: str
    """A provider's own tool has its type for a name. Empty if there is neither."""
    description: str = ""
    parameters: Object = {}
    """A JSON Schema; empty if unknown."""
    extra: Object = {}
    """Its other settings. Those of an MCP server may hold credentials."""

    def to_log(self) -> Object:
        """Without `extra`."""
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


class Request(Struct):
    messages: list[Message]
    """The system prompt first, wherever the provider has it."""
    tools: list[ToolSchema] = []
    params: Object = {}
    """All else in the request. `requests.safe_params` picks what a tracer may record."""


class Outcome(Struct, gc=False):
    """What a provider says about a reply, beside its message."""

    usage: Usage | None = None
    finish: str | None = None
    model: str | None = None
    response_id: str | None = None
    service_tier: str | None = None
    cost: float | None = None
    """US dollars, where the provider reports them."""

    def to_log(self, requested: str | None) -> Object:
        """As the fields of a span whose request named this model, if any."""
        fields: Object = {}
        if self.usage and self.usage.total:  # some hosts send zeros when they do not count
            fields["usage"] = to_builtins(self.usage)
        for name in ("finish", "response_id", "service_tier", "cost"):
            if (value := getattr(self, name)) is not None:
                fields[name] = value
        if self.model and self.model != requested:
            fields |= (
                {"meta": {"response_model": self.model}} if requested else {"model": self.model}
            )
        return fields


class Reply(Struct):
    message: Message
    """The first choice. A reply in several items is joined into one message."""
    outcome: Outcome
    is_wrapped: bool = False
    """Whether the document held more than this one message."""
