"""Secrets never reach the disk, and ordinary text is left alone."""

import json
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessageChunk
from langchain_core.tools import tool
from pydantic import SecretStr
from support.tracing import graph_of, named, only_run

from tracetui.fixtures.scripted import ScriptedModel
from tracetui.tracers import Tracer, traced
from tracetui.tracers.masking import Masker
from tracetui.tracers.recorder import token_stream
from tracetui.tracers.serialize.json_masker import JsonMasker

LABEL = r"\[secret:[0-9a-f]{4}\]"
# All made up, and split so that secret scanners leave this file alone.
BODY = "Zq81mXw47RtYb02LpKd93VnHs65GcJe7"
KEY = "sk-" + "proj-" + BODY
PEM = f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{BODY * 2}\n{BODY}==\n-----END RSA PRIVATE KEY-----"
PREFIXES = [
    "sk-ant-api03-",
    "ghp_",
    "github_pat_",
    "hf_",
    "gsk_",
    "sk_live_",
    "lsv2_pt_",
    "xoxb-12-",
]
SECRETS = [
    *[("Use {}.", prefix + BODY) for prefix in PREFIXES],
    ("密钥是{}。", KEY),
    (r"'first\n{}'", KEY),
    ("\ud83d {}", KEY),
    ("id {} here", "AKIA" + "IOSFODNN7EXAMPLE"),
    ("?q=1&k={}&x", "AIza" + BODY + "abc"),
    ("jwt {}", "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0." + BODY),
    ("Authorization: Bearer {}", "opaque-value"),
    ("authorization: bearer {}", "lowercase.only"),
    ("input_value='{}', input_type=str", f"{KEY[:24]}...{BODY[-23:]}"),
    ("send bearer {}, please", BODY),
    ("Authorization: {}", "Basic YWRhOmxvdmVsYWNl"),
    ("postgres://ada:{}@db:5432/shop", "hunter"),
    ("redis://:{}@cache", "p@ss:word"),
    (
        '{{"user": "ada", "password": "{}"}}',
        "correct horse battery staple, and six or seven words more",
    ),
    (r'"{{\"api_key\": \"{}\"}}"', "plain"),
    ("Login(password='{}', user='ada')", "it"),
    ("DB_PASSWORD={}\nHOST=db", "swordfish"),
    ("export GITHUB_TOKEN={}", BODY),
    ("aws_secret_access_key = {}", BODY + "/x"),
    ("key: 'api_key={}'", "abc123"),
    ("Password: {}", "hunter2"),
    ("my password is {} ok", "hunter2"),
    ("Incorrect API key: {}", BODY),
    ("before\n{}\nafter", PEM),
]
ORDINARY = [
    "I forgot my password: can you reset it?",
    "The password is wrong. The secret: be kind. The key: 42 steps.",
    "max_tokens=512, key=lambda x: x, token: Hello",
    f'{{"next_page_token": "{BODY}", "key": "{BODY}"}}',
    "Client(api_key=api_key, password=os.environ['PW'], secret=settings.secret, password=None)",
    "Authorization: Bearer {access_token}, or Authorization: Bearer $ACCESS_TOKEN",
    "if cookie == 0 or password==other1: ...",
    "def log_in(password: str, api_key: str | None): ...",
    "the bearer of bad news, Bearer authentication, task-management-and-risk-assessment",
    "sk-learn-is-a-library-for-learning hf_hub_download_and_cache_files",
    "123e4567-e89b-42d3-a456-426614174000 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "https://example.com:8080/a@b and ada@example.com",
    "A file starts with -----BEGIN PRIVATE KEY----- and goes on.",
]


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_a_secret_in_text(template, secret):
    masked = Masker().text(template.format(secret))
    assert re.sub(LABEL, "?", masked) == template.format("?")
    assert Masker().text(masked) == masked


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_stays_as_it_is(text):
    assert Masker().text(text) == text


@given(
    st.lists(st.sampled_from([t.format(s) for t, s in SECRETS] + ORDINARY), max_size=4),
    st.randoms(),
    st.booleans(),
)
def test_a_stream_is_masked_as_its_whole_text_is(lines, random, with_details):
    text = "\n".join([*lines, "Call +44 20 7946 0958 or pay 4242 4242 4242 4242"])
    masker = Masker(["emails", "phones", "cards"] if with_details else True)
    written, settled, end = "", 0, 0
    while end < len(text):
        end += random.randint(1, 6)
        piece, settled = masker.settled(text[:end], settled)
        written += piece
    assert written + masker.rest(text, settled) == masker.text(text)


def test_only_a_tail_that_could_begin_a_secret_is_held_back():
    assert Masker().settled("The answer is forty", 0)[0] == "The answer is forty"
    assert Masker().settled("The key is called sk-pr", 0)[0] == "The key is called "


@pytest.mark.parametrize("mask", [True, re.compile("NOTHING")])
def test_a_key_that_is_streamed_letter_by_letter(path, monkeypatch, mask):
    monkeypatch.setattr(token_stream, "_INTERVAL", 0)
    with Tracer(path, mask=mask):
        list(FakeListChatModel(responses=["word " * 60 + f"{KEY} then {KEY}"]).stream("Key?"))
    span = only_run(path).root
    assert span.streamed == span.output["content"]
    assert re.fullmatch(rf"(word )+({LABEL}) then \2", span.streamed)


@pytest.mark.parametrize("direct", [True, False])
def test_values_under_secret_names(path, direct):
    hidden = {"password": "a", "X-Api-Key": "b", "clientSecret": 1234, "credentials": {"pin": 1}}
    hidden["http.request.header.authorization"] = "c"
    kept = {"key": BODY, "next_page_token": BODY, "token": "Hi", "max_tokens": 5, "api_key": None}
    if direct:
        seen = JsonMasker()([hidden, kept])
    else:
        with Tracer(path):
            traced(lambda: [hidden, kept])()
        seen = only_run(path).root.output
    assert all(re.fullmatch(LABEL, value) for value in seen[0].values())
    assert seen[1] == kept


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
    assert path.stat().st_mode & 0o777 == 0o600


def test_the_same_secret_has_another_label_in_another_process():
    code = "from tracetui.tracers.masking import Masker; import sys;"
    code += "assert 'langchain_core' not in sys.modules;"
    code += "print([Masker().secret(n) for n in range(4)])"
    said = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert said.strip() != str([Masker().secret(n) for n in range(4)])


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
    pairs = [("Authorization", "Basic YWRh"), (b"x-api-key", b"abc123"), ("password", "user_name")]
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
