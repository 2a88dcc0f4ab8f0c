"""Replies that raise nothing, and leave the user with nothing or with something untrue."""

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from support.agents import ask, found, model, react, trace
from support.logs import span, write

from tracetui.spans import load
from tracetui.spans.genai.requests import safe_params


def search_notes(words: str) -> str:
    """Search the notes."""
    return "The rent was paid in May. The lease has been sent."


def add_note(text: str) -> str:
    """Add a note."""
    return "ok"


def send_mail(to: str) -> str:
    """Send mail."""
    return "queued"


def run_script(name: str) -> str:
    """Run a script."""
    return "ok"


TOOLS = [search_notes, add_note, send_mail, run_script]
SEARCH = ask("search_notes", words="rent")
PROMPT = [{"role": "user", "content": "Go on."}]


def after(path, *replies):
    return found(trace(path, react(model(*replies), TOOLS)))


def call(id="chat", at=0, content="Hello.", **fields):
    reply = {"role": "assistant", "content": content} | fields.pop("reply", {})
    return span(id, "agent", at=at, kind="model", input=PROMPT, output=reply, **fields)


def logged(path, *calls):
    return found(load(write(path, span("agent", took=99), *calls))[-1])


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ({"content": ""}, True),
        ({"content": [{"type": "text", "text": " \n"}]}, True),
        ({"content": [{"type": "thinking", "thinking": "Hm."}]}, True),
        ({"content": [{"type": "image", "url": "cat.png"}]}, False),
        ({"content": "", "additional_kwargs": {"audio": {"id": "a"}}}, False),
    ],
)
def test_an_empty_reply(path, reply, expected):
    assert logged(path, call(reply=reply)) == ["warning empty-reply chat"] * expected


@pytest.mark.parametrize(
    ("finish", "expected"),
    [
        ("content_filter", ["warning blocked-reply chat"]),
        ("refusal", ["warning blocked-reply chat"]),
        ("PROHIBITED_CONTENT", ["warning blocked-reply chat"]),
        ("guardrail_intervened", ["warning blocked-reply chat"]),
        ("MALFORMED_FUNCTION_CALL", ["warning malformed-reply chat"]),
        ("malformed_tool_use", ["warning malformed-reply chat"]),
        ("length", ["warning truncated chat"]),
        ("tool_calls", []),
    ],
)
def test_a_reply_that_is_empty_for_a_reason_has_one_finding(path, finish, expected):
    assert logged(path, call(content="", finish=finish)) == expected


def test_a_bad_reply_is_a_note_once_the_model_has_answered(path):
    calls = call("first", content=""), call("second", 5, finish="SAFETY"), call("third", 10, "Hi.")
    assert logged(path, *calls) == ["note empty-reply first", "note blocked-reply second"]


@pytest.mark.parametrize(
    ("request_", "is_forced"),
    [
        ({"tool_choice": "required"}, True),
        ({"tool_choice": {"type": "function", "function": {"name": "route"}}}, True),
        ({"tool_choice": {"type": "any"}}, True),
        ({"tool_choice": {"type": "tool", "name": "route"}}, True),
        ({"toolConfig": {"toolChoice": {"tool": {"name": "route"}}}}, True),
        ({"config": {"tool_config": {"function_calling_config": {"mode": "ANY"}}}}, True),
        ({"function_call": {"name": "route"}}, True),
        ({"tool_choice": "auto"}, False),
        ({"tool_choice": '{"type":"auto"}'}, False),
        ({"toolConfig": {"toolChoice": {"auto": {}}}}, False),
    ],
)
def test_a_forced_tool_in_each_providers_words(path, request_, is_forced):
    prose = call(params=safe_params(request_), tools=[{"name": "route"}])
    assert logged(path, prose) == ["warning forced-tool chat"] * is_forced


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "send_mail", "arguments": {"to": "Ann"}}</tool_call>',
        '<function=send_mail>{"to": "Ann"}</function>',
        '<invoke name="send_mail"><parameter name="to">Ann</parameter></invoke>',
        '[TOOL_CALLS]send_mail[ARGS]{"to": "Ann"}',
        '[send_mail(to="Ann")]',
        "print(default_api.send_mail(to='Ann'))",
        "Action: send_mail\nAction Input: Ann",
    ],
)
def test_a_call_left_as_text(path, text):
    assert after(path, text) == ["warning call-as-text Model"]


@pytest.mark.parametrize(
    "replies",
    [
        ["I have sent the mail to Ann."],
        [SEARCH, "I've just booked a table for two."],
        [ask("add_note", text="Mail Ann."), "Done! I sent the email."],
        [SEARCH, "I have added a note about it."],
        ["Your mail has been sent."],
    ],
)
def test_a_claim_with_no_tool_behind_it(path, replies):
    assert after(path, *replies) == ["warning false-claim Model"]


@pytest.mark.parametrize(
    "replies",
    [
        [ask("send_mail", to="Ann"), "I have sent the mail to Ann."],
        [ask("run_script", name="notify"), "I have sent the mail to Ann."],
        [SEARCH, "The mail with the lease has been sent."],
        ["I have not sent any mail. Once I have sent it, I will say so."],
        ["Dear Ann,\nI have sent the keys."],
        ["I have updated the poem: roses are blue."],
        ["I will send the mail once you give me an address."],
        ["I'll keep that in mind."],
    ],
)
def test_replies_that_claim_and_promise_nothing_false(path, replies):
    assert after(path, *replies) == []


def test_a_claim_about_an_earlier_run_of_the_thread(path):
    chat = model(ask("send_mail", to="Ann"), "Done.", "Yes, I have sent the mail.")
    graph = react(chat, TOOLS, checkpointer=InMemorySaver())
    for _ in range(2):
        assert found(trace(path, graph, configurable={"thread_id": "a"})) == []


@pytest.mark.parametrize(
    "text", ["Got it. Now I'll use `send_mail` to tell Ann.", "Let me look for the lease."]
)
def test_a_last_reply_that_only_announces_its_next_step(path, text):
    assert after(path, SEARCH, text) == ["warning stopped-short Model"]


@pytest.mark.parametrize(
    ("replies", "level"),
    [
        ([SEARCH, "Sorry, I couldn't find the date."], "note"),
        (["I don't have the ability to delete notes."], "note"),
        (["I cannot access your landlord's notes."], "note"),
        ([SEARCH, "I do not have access to older notes."], "note"),
        (["I do not have access to your notes."], "warning"),
    ],
)
def test_giving_up_is_a_warning_only_when_it_denies_an_untried_tool(path, replies, level):
    assert after(path, *replies) == [f"{level} gave-up Model"]


def test_an_id_from_nowhere(path):
    given = {"messages": [("user", "Write to Ann@shop.test and to Bob.")]}
    chat = model(ask("send_mail", to="ann@shop.test"), ask("send_mail", to="bob@shop.test"), "Ok.")
    run = trace(path, react(chat, TOOLS), given)
    assert found(run) == ["note invented-id Model"]
    assert "bob@shop.test" in run.findings[0].message


def test_a_real_graph_that_ends_on_nothing(path):
    empty = AIMessage("", response_metadata={"finish_reason": "stop"})
    assert after(path, SEARCH, empty) == ["warning empty-reply Model"]
