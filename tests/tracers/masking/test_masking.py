"""Secrets never reach the disk, and ordinary text is left alone."""

import json
import re
import subprocess
import sys

import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessageChunk
from langchain_core.tools import tool
from pydantic import SecretStr
from support.system import is_private
from support.tracing import graph_of, named, only_run

from tracetui.fixtures.scripted import ScriptedModel
from tracetui.tracers import Tracer, traced
from tracetui.tracers.masking import Masker
from tracetui.tracers.recorder import token_stream

LABEL = r"\[secret:[0-9a-f]{4}\]"
# All made up, and split so that secret scanners leave this file alone.
BODY = "Zq81mXw47RtYb02LpKd93VnHs65GcJe7"
KEY = "sk-" + "proj-" + BODY


@pytest.mark.parametrize("mask", [True, re.compile("NOTHING")])
def test_a_key_that_is_streamed_letter_by_letter(path, monkeypatch, mask):
    monkeypatch.setattr(token_stream, "_INTERVAL", 0)
    with Tracer(path, mask=mask):
        list(FakeListChatModel(responses=["word " * 60 + f"{KEY} then {KEY}"]).stream("Key?"))
    span = only_run(path).root
    assert span.streamed == span.output["content"]
    assert re.fullmatch(rf"(word )+({LABEL}) then \2", span.streamed)


def test_equal_secrets_stay_equal_everywhere_and_none_is_written(path, tracing):
    @tool
    def log_in(password: str) -> str:
        """Log in."""
        raise PermissionError(f"neither {password} nor {KEY} is right")

    state = {"value": [SecretStr(KEY), {KEY: KEY.encode()}], "steps": [f"try {KEY}"]}
    graph = graph_of(enter=lambda state: log_in.invoke({"password": "tr0ub4" + "dor"}))
    with pytest.raises(PermissionError):
        graph.invoke(state, tracing | {"metadata": {"note": KEY}, "tags": [KEY]})
    run = only_run(path)
    called, key = named(run, "log_in"), run.root.input["value"][0]
    assert called.error == f"PermissionError: neither {called.input['password']} nor {key} is right"
    assert called.error in called.traceback
    assert not re.search(f"{BODY}|tr0ub4dor|c2stcHJvai", path.read_text())
    assert is_private(path)


def test_the_same_secret_has_another_label_in_another_process():
    code = "from tracetui.tracers.masking import Masker; import sys;"
    code += "assert 'langchain_core' not in sys.modules;"
    code += "print([Masker().secret(str(n)) for n in range(4)])"
    said = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert said.strip() != str([Masker().secret(str(n)) for n in range(4)])


@pytest.mark.parametrize(
    ("mask", "expected"),
    [
        (False, "ada@example.com +1 415 555 0132 4242-4242-4242-4242 1798884000000001 ID-7 KEY"),
        ("emails", "[email] +1 415 555 0132 4242-4242-4242-4242 1798884000000001 ID-7 ?"),
        (["phones", "cards"], "ada@example.com [phone] [card] 1798884000000001 ID-7 ?"),
        (
            re.compile(r"ID-\d"),
            "ada@example.com +1 415 555 0132 4242-4242-4242-4242 1798884000000001 ? ?",
        ),
        (
            lambda text: text.replace("ada", "x"),
            "x@example.com +1 415 555 0132 4242-4242-4242-4242 1798884000000001 ID-7 ?",
        ),
        (lambda text: 1 / 0, "[the mask function raised ZeroDivisionError]"),
    ],
)
def test_what_the_mask_option_adds(path, mask, expected):
    with Tracer(path, mask=mask):
        traced(
            lambda: (
                f"ada@example.com +1 415 555 0132 4242-4242-4242-4242 1798884000000001 ID-7 {KEY}"
            )
        )()
    assert re.sub(LABEL, "?", only_run(path).root.output).replace(KEY, "KEY") == expected


def test_a_mistyped_mask_is_refused(path):
    with pytest.raises(ValueError, match="'emails'"):
        Tracer(path, mask="email")


def test_timings_with_no_content(path):
    private = "sensitive"[::-1]

    def answer(state):
        raise ValueError([c.text for c in ScriptedModel(replies=[private]).stream(private)])

    with Tracer(path, content=False), pytest.raises(ValueError):
        graph_of(note=lambda state: {"value": private}, answer=answer).invoke({"value": private})
    run = only_run(path)
    assert private not in path.read_text()
    assert not any(
        {"input", "output", "asked"} & json.loads(line).keys()
        for line in path.read_text().splitlines()
    )
    assert (named(run, "note").wrote, named(run, "answer").error) == (["value"], "ValueError")
    assert run.spans[-1].usage and run.spans[-1].first_token


@pytest.mark.parametrize("chunk", [str, str.encode, AIMessageChunk])
def test_a_secret_across_the_items_of_a_generator(path, chunk):
    @traced
    def relay():
        yield from map(chunk, ["Use ", KEY[:5], KEY[5:30], KEY[30:], "."])

    with Tracer(path):
        assert len(list(relay())) == 5
    (text,) = only_run(path).root.output
    assert re.fullmatch(rf"Use {LABEL}\.", text)


def test_headers_in_pairs_are_masked_and_pairs_of_names_are_not(path, tracing):
    pairs = [("Authorization", "Basic word"), (b"x-api-key", b"abc123"), ("password", "user_name")]
    graph_of(send=lambda state: None).invoke({"value": pairs}, tracing)
    basic, key, names = (value for _, value in only_run(path).root.input["value"])
    assert re.fullmatch(LABEL * 2, basic + key) and names == "user_name"


def test_a_secret_as_a_run_name_or_a_dropped_key(path, tracing):
    def work(state):
        FakeListChatModel(responses=["Hi"]).invoke("Hi", {"run_name": KEY})
        return {KEY: 1}

    graph_of(work=work).invoke({}, tracing | {"run_name": f"check {KEY}"})
    assert re.fullmatch(f"check {LABEL}", only_run(path).root.name)
    assert BODY not in path.read_text()


def test_a_long_password_without_a_digit_is_known_when_an_error_quotes_it(path):
    @traced
    def log_in(password):
        raise PermissionError(f"refused {password}")

    with Tracer(path), pytest.raises(PermissionError):
        log_in("correct-horse-battery")
    assert re.fullmatch(f"PermissionError: refused {LABEL}", only_run(path).root.error)
