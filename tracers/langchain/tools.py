"""What a tool did: the arguments that it ignored, and its result."""

from typing import Any

from langchain_core.messages import ToolMessage
from langgraph.types import Command

from tracetui.tracers.recorder.options import Options
from tracetui.tracers.recorder.run_writer import Fields
from tracetui.tracers.serialize.messages import text_of


def misnamed(arguments: Any, schema: Any) -> list[str]:
    """The arguments that a pydantic `schema` discards, if a default then stands in for one."""
    fields = getattr(schema, "__pydantic_fields__", None)
    if not fields or type(arguments) is not dict or arguments.keys() <= fields.keys():
        return []
    may_take_any = (
        schema.model_config.get("extra", "ignore") != "ignore"
        or schema.__pydantic_decorators__.model_validators
        or any(field.validation_alias for field in fields.values())
        or "kwargs" in fields
    )
    if may_take_any or all(key in arguments or fields[key].is_required() for key in fields):
        return []
    return [str(key) for key in arguments if key not in fields]


def result(output: Any, options: Options) -> tuple[Fields, Any]:
    """The fields of a call's end, and its output."""
    message = _message_in(output) if type(output) is Command else output
    if not isinstance(message, ToolMessage):
        return {}, output
    content, artifact = message.content, message.artifact
    if message is output:
        output = content if artifact is None else {"content": content, "artifact": artifact}
    if message.status != "error":
        return {}, output
    said = text_of(content) if options.content else ""
    return {"status": "error", "error": options.masker.text(said) or "ToolError"}, output


def _message_in(command: Command[Any]) -> Any:
    """A tool that updates the state gives its result as the update's last message."""
    messages = command.update.get("messages") if type(command.update) is dict else None
    return messages[-1] if type(messages) is list and messages else None
