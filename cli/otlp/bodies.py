"""The bodies of OTLP's requests and replies, in protobuf and in JSON."""

import zlib
from http import HTTPStatus
from typing import Any

from google.protobuf.json_format import MessageToDict, MessageToJson
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tracetui.spans.exporters.masked_span import Mask, masked
from tracetui.spans.importers import otlp
from tracetui.spans.importers.normalize.records import as_record
from tracetui.spans.model.json_codec import dumps, loads

PROTOBUF, JSON = "application/x-protobuf", "application/json"


class Refusal(Exception):
    """A request that is not taken, with the status and the reason to reply with."""

    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def too_large(limit: int) -> Refusal:
    reason = f"the body is over {limit >> 20} MiB, compressed or not; --max-size raises the limit"
    return Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)


def decompressed(body: bytes, limit: int) -> bytes:
    """Of gzip or deflate. No more than `limit` bytes are ever made."""
    pieces, room = [], limit
    try:
        for _ in range(1000):  # gzip may have several members, but no exporter writes many
            member = zlib.decompressobj(wbits=32 + zlib.MAX_WBITS)
            pieces.append(member.decompress(body, room + 1))
            room -= len(pieces[-1])
            if room < 0:
                raise too_large(limit)
            if not member.eof:
                raise zlib.error("it is cut short")
            if not (body := member.unused_data):
                return b"".join(pieces)
        raise zlib.error("it has too many members")
    except zlib.error as error:
        raise Refusal(HTTPStatus.BAD_REQUEST, f"the body cannot be decompressed: {error}") from None


def as_lines(body: bytes, content_type: str, mask: Mask) -> tuple[list[bytes], int]:
    """The request's spans as masked lines of a log, and how many had no ids or no start."""
    try:
        drafts = otlp.read(_document(body, content_type)) or []
        usable = [draft for draft in drafts if draft.trace and draft.id and draft.start]
        lines = [dumps(masked(loads(dumps(as_record(draft))), mask)) + b"\n" for draft in usable]
    except (DecodeError, ValueError, RecursionError) as error:
        reason = f"the body is no ExportTraceServiceRequest: {str(error)[:200]}"
        raise Refusal(HTTPStatus.BAD_REQUEST, reason) from None
    return lines, len(drafts) - len(usable)


def _document(body: bytes, content_type: str) -> dict[str, Any]:
    if content_type == PROTOBUF:
        return MessageToDict(
            ExportTraceServiceRequest.FromString(body), use_integers_for_enums=True
        )
    document = loads(body.removeprefix(b"\xef\xbb\xbf") or b"{}")
    if not isinstance(document, dict):
        raise ValueError("not a JSON object")
    return document


def encoded(reply: Message, content_type: str) -> bytes:
    if content_type == JSON:
        return MessageToJson(reply, indent=None).encode()
    return reply.SerializeToString()
