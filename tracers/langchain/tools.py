"""What a tool or a retriever did: the arguments that it ignored, and its result."""

from types import FrameType
from typing import Any

from tracetui.spans.genai.coerce import filled
from tracetui.spans.genai.messages import text_of
from tracetui.tracers.langchain import private_api
from tracetui.tracers.langchain.runs import Step
from tracetui.tracers.recorder import context, notes
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.serialize.introspect import is_a
from tracetui.tracers.source_code import source_of


def started(
    step: Step, input_text: str, event: Fields, sender: FrameType | None
) -> tuple[Fields, Fields]:
    """The fields and payloads of a call's start."""
    fields: Fields = {}
    if call_id := event.get("tool_call_id"):
        fields["call_id"] = str(call_id)
    step.code, schema, handles_errors = private_api.tool_of(sender)
    if handles_errors:  # only its frame will tell that it has done so
        step.frame = sender
    if step.code:
        fields["source"] = source_of(step.code)
    arguments = event.get("inputs")
    if ignored := _misnamed(arguments, schema):
        fields["dropped"] = ignored
    payloads = {"input": input_text if arguments is None else arguments}
    context.make_answerable(step, fields, payloads, {})
    return fields, payloads


def retrieval(step: Step, query: Any, sender: FrameType | None) -> tuple[Fields, Fields]:
    """The same for a retriever. Its options, such as `k` and a filter, shape what it finds."""
    names = sender.f_locals if sender else {}
    settings = getattr(names.get("self"), "__dict__", {})
    fields: Fields = {}
    payloads = {"input": query}
    options = {**(settings.get("search_kwargs") or {}), **(names.get("kwargs") or {})}
    context.make_answerable(step, fields, payloads, options)
    return fields, payloads


def _misnamed(arguments: Any, schema: Any) -> list[str]:
    """The arguments that a pydantic `schema` discards, if a default then stands in for one."""
    fields = getattr(schema, "__pydantic_fields__", None)
    if not fields or type(arguments) is not dict or arguments.keys() <= fields.keys():
        return []
    uses_a_default = any(not fields[key].is_required() for key in fields.keys() - arguments.keys())
    if not uses_a_default or _may_take_any(schema, fields):
        return []
    return [str(key) for key in arguments if key not in fields]


def _may_take_any(schema: Any, fields: Fields) -> bool:
    return bool(
        schema.model_config.get("extra", "ignore") != "ignore"
        or schema.__pydantic_decorators__.model_validators
        or any(field.validation_alias for field in fields.values())
        or "kwargs" in fields
    )


def ended(step: Step, output: Any) -> tuple[Fields, Fields]:
    """The fields and payloads of a call's end."""
    noted: Fields | None = None
    message = _message_in(output) if is_a(output, "langgraph.Command") else output
    if is_a(message, "langchain_core.ToolMessage"):
        content, artifact, has_failed = message.content, message.artifact, message.status == "error"
        if message is output:
            output = content if artifact is None else {"content": content, "artifact": artifact}
            noted = _message_notes(step, message, output)
    else:
        content, has_failed = output, private_api.has_handled_error(step.frame)
    if noted is None:
        noted = notes.of_value(output, step) | {"bare": True}
    if has_failed and private_api.has_handled_error(step.frame):
        noted["handled" if private_api.has_run(step.frame) else "unrun"] = True
    fields = step.reported_failure(text_of(content)) if has_failed else {}
    return fields, notes.ended(step, output, noted)


def _message_notes(step: Step, message: Any, output: Any) -> Fields:
    """What a `ToolMessage` has that LangChain would not give one for the same content."""
    fields = message.__dict__
    own = {}
    if fields["additional_kwargs"] or fields["response_metadata"]:
        own = {name: fields[name] for name in ("additional_kwargs", "response_metadata")}
    if fields["id"] and fields["id"][:3] != "lc_":  # which LangChain has made up
        own["id"] = fields["id"]
    if fields["name"] != step.name:
        own["name"] = fields["name"]
    if type(output) is str and not own:
        return {}
    noted = notes.of_value([output, own], step)
    return noted | filled({"message": own, "artifact": message.artifact is not None or None})


def _message_in(command: Any) -> Any:
    """A tool that updates the state gives its result as the update's last message."""
    messages = command.update.get("messages") if type(command.update) is dict else None
    return messages[-1] if type(messages) is list and messages else None
