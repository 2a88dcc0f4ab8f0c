"""The words that a span of another tool's may hold though its file does not."""

import re

# Roles, keys and notes that the importers write, folded. A test holds it to the recorded files.
_WORDS = """
    role user assistant system tool content text type reasoning thinking args arguments name id
    tool_calls invalid_tool_calls tool_call_id function description parameters status error meta
    metadata page_content additional_kwargs finish_reason response_model usage message send
    provider flex priority fast method thread_id tags run_type trace_name trace_input trace_output
    raw_input raw_output resource scope schemaurl service links events time attributes level logger
    span kind server client producer consumer exception stacktrace status_message http unknown
    unreadable_start unreadable_end unreadable_first_token other __end__ end_before_start
    attributeerror indexerror keyerror typeerror valueerror
"""
_RESPELLED = re.compile(r"\d{10}|\de-\d")
"""A date becomes microseconds, and a small number gets an exponent."""


def may_be_imported(piece: str) -> bool:
    """Whether an importer may have written this folded part of a word."""
    return piece in _WORDS or _RESPELLED.search(piece) is not None
