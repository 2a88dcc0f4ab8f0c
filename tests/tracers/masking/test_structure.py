"""Secrets that are known by their place in a value, or by the environment."""

import dataclasses
import json
import re
from urllib.parse import quote_plus

import pytest
from pydantic import SecretStr
from support.tracing import only_run

from tracetui.spans.exporters.masked_span import masked_run
from tracetui.tracers import Tracer, traced
from tracetui.tracers.masking import Masker
from tracetui.tracers.serialize.json_masker import JsonMasker

KEY = "Zq81mXw47RtYb02L" + "pKd93VnHs65GcJe7"  # made up
# `?` stands for the secret, and then for its label.
SECRETS = [
    ({"password": "?", "X-Api-Key": "?", "smtpPass": "?"}, "a"),
    ({"clientSecret": "?", "credentials": {"pin": "?", "tries": 3}}, 1234),
    ({"http.request.header.authorization": "?", "headers": {"Cookie": "?"}}, "c"),
    ({"cohere_key": "?", "token": "?", "PASSWORD_ACME": "?", "api_key_2": "?"}, KEY),
    ({"connect.sid": "?", "jar": [{"name": "session", "value": "?"}]}, f"s:{KEY}.{KEY}"),
    ({"session": {"user": "ada", "token": "?", "headers": [["x-api-key", "?"]]}}, KEY),
    ({"secrets": {"live": {"stripe": "?"}, "region": "eu-west-1"}}, KEY),
    ({"auth": {"user": "ada", "pass": "?"}, "proxy_auth": ["ada", "?"]}, "swordfish"),
    ({"headers": [["accept", "*/*"], ["x-api-key", "?"]]}, "swordfish"),
    ([{"Key": "DB_PASSWORD", "Value": "?"}, {"value": "?", "name": "apiKey"}], "swordfish"),
    (["mysqldump", "-u", "root", "--password", "?", "shop"], "swordfish"),
    (["sshpass", "-p", "?", "ssh", "-p", "22"], "swordfish"),
]
ORDINARY = [
    {"key": KEY, "next_page_token": KEY, "idempotencyKey": KEY, "signature": KEY},
    {"session": {"digest": KEY * 2}, "sid": KEY},
    {"token": "Hi", "max_tokens": 5, "api_key": None, "is_secret": 0, "use_api_key": "yes"},
    {"credentials": ["RN", "BSN"], "prior_authorization": "approved for 6 visits"},
    {"cookies": ["oatmeal", "ginger"], "secret_santa": "Bob", "family_secret": "nutmeg"},
    {"secret_name": "prod/db2", "password_min_length": 12, "auth": ["basic", "oauth2"]},
    {"password": {"type": "string", "minLength": 8}, "required": ["password", "user_name"]},
    {"errors": {"password": ["This field is required."]}, "api_key": "${API_KEY}"},
    ["docker", "run", "-p", "80:80", "-u", "1000:1000", "shop"],
]


def unlabelled(value):
    return json.loads(re.sub(r"\[secret:[0-9a-f]{4}\]", "?", json.dumps(value)))


@traced
def see(value):
    pass


@pytest.fixture(params=["tracer", "export"])
def mask(request, path):
    def by_tracer(value):
        with Tracer(path):
            see(value)
        return only_run(path).root.input["value"]

    return by_tracer if request.param == "tracer" else JsonMasker()


@pytest.mark.parametrize(("shape", "secret"), SECRETS)
def test_a_secret_by_its_place(mask, shape, secret):
    value = json.loads(json.dumps(shape).replace('"?"', json.dumps(secret)))
    assert unlabelled(mask(value)) == shape


def test_ordinary_data_under_similar_names(mask):
    assert mask(ORDINARY) == ORDINARY


def test_a_secret_that_is_quoted_before_its_name(mask, path):
    value = {"page": f"{KEY} " + "word " * 100, "seen": {KEY: 1}, "api_key": KEY}
    expected = {"page": "? " + "word " * 100, "seen": {"?": 1}, "api_key": "?"}
    assert unlabelled(mask(value)) == expected
    assert not path.exists() or KEY not in path.read_text()


def test_the_fields_of_an_object_under_a_secret_name(path):
    @dataclasses.dataclass
    class Grant:
        scope: str
        code: str

    with Tracer(path):
        see({"credentials": Grant("read", KEY)})
    written = unlabelled(only_run(path).root.input["value"])
    assert written == {"credentials": {"scope": "read", "code": "?"}}


def test_with_masking_off_nothing_is_masked(path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", KEY)
    with Tracer(path, mask=False):
        see([KEY, SecretStr("a"), ("Authorization", "Basic YWRh")])
    assert only_run(path).root.input["value"] == [KEY, "a", ["Authorization", "Basic YWRh"]]


@pytest.mark.parametrize(
    ("name", "value", "quoted"),
    [
        ("WEATHER_KEY", KEY, KEY),
        ("DB_PASS", "p@ss w/rd+2027&more", quote_plus("p@ss w/rd+2027&more")),
        ("DB_PASS", 'back\\slash"42', r"back\\slash\"42"),
        ("DATABASE_URL", "postgres://ada:tr0ub%40dor@db/shop", "tr0ub@dor"),
    ],
)
def test_the_value_of_a_secret_variable_wherever_it_is_quoted(
    mask, monkeypatch, name, value, quoted
):
    monkeypatch.setenv(name, value)
    assert unlabelled(mask(f"401 for /v1/{quoted}/rates")) == "401 for /v1/?/rates"


def test_everyday_values_of_variables_are_not_sought(mask, monkeypatch):
    settings = {
        "MINIO_ROOT_PASSWORD": "minioadmin",
        "GOOGLE_APPLICATION_CREDENTIALS": "/etc/keys/shop-4f2a9c81d3e7.json",
        "AUTH_URL": "https://login.test/oauth2",
        "TOKEN_LIMIT": "12800000",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert mask(" ".join(settings.values())) == " ".join(settings.values())


@pytest.mark.parametrize("size", [1, 10, 100])
@pytest.mark.parametrize("words", [1, 60, 600])
def test_a_text_that_was_written_before_its_secret_was_set(path, monkeypatch, size, words):
    notes = [{"text": "note"}] * (size - 1) + [{"text": "word " * words + KEY}]

    @traced
    def run():
        see(notes)
        monkeypatch.setenv("LATE_TOKEN", KEY)
        see(notes)

    with Tracer(path):
        run()
    before, after = (span.input["value"][-1]["text"] for span in only_run(path).spans[1:])
    assert before.endswith(KEY) and unlabelled(after) == "word " * words + "?"


def test_a_variable_that_is_set_just_before_it_is_a_key_or_a_whole_output(path, monkeypatch):
    @traced
    def set_and_return(name, as_key):
        monkeypatch.setenv(name, name + KEY)
        return {name + KEY: 1} if as_key else name + KEY

    with Tracer(path):
        set_and_return("A_TOKEN", True)
        set_and_return("B_TOKEN", False)
    assert KEY not in path.read_text()


def test_a_new_secret_on_each_step_does_not_write_the_history_again(path):
    @traced
    def run():
        history = []
        for step in range(40):
            history.append(f"Step {step} is done. " * 10)
            see({"history": history, "access_token": f"{step}{KEY}"})

    with Tracer(path):
        run()
    assert path.read_text().count("Step 5 is done. " * 10) == 1


def test_a_table_with_more_secrets_than_are_remembered_is_written_once(path):
    users = [{"name": f"user {n}", "password": f"{n}{KEY}"} for n in range(600)]
    with Tracer(path):
        traced(lambda: [see(users) for _ in range(5)])()
    assert path.read_text().count('"user 7"') == 1 and KEY not in path.read_text()


def test_a_stream_holds_back_the_start_of_a_variables_value(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", KEY)
    assert Masker().settled(f"It is {KEY[:9]}", 0) == ("It is ", 6)


def test_a_report_masks_an_error_that_quotes_the_input(path):
    @traced
    def log_in(password):
        raise PermissionError(f"refused {password}")

    with Tracer(path, mask=False), pytest.raises(PermissionError):
        log_in(KEY)
    run = only_run(path)
    root = masked_run(run, JsonMasker()).root
    assert unlabelled([root.input, root.error]) == [{"password": "?"}, "PermissionError: refused ?"]
    assert KEY in run.root.error


def test_a_report_masks_what_was_logged(path):
    record = {"time": 1_800_000_000, "level": "warning", "text": f"API_KEY={KEY}"}
    path.write_text(json.dumps({"name": "a", "start": 1_800_000_000, "logs": [record]}) + "\n")
    (logged,) = masked_run(only_run(path), JsonMasker()).root.logs
    assert unlabelled([logged.level, logged.text]) == ["warning", "API_KEY=?"]


def test_the_stricter_of_two_maskers():
    emails, phones, off = Masker("emails"), Masker("phones"), Masker(False)
    assert off.stricter(emails) is emails.stricter(Masker()) is emails
    assert emails.stricter(phones).text("a@b.org +1 415 555 0132") == "[email] [phone]"
