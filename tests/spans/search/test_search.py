import json
import tracemalloc
from typing import TypedDict

import pytest
from support.agents import chain, trace
from support.foreign import otlp, otlp_span
from support.logs import T0, as_bytes, end, span, start, value, write

from tracetui.spans import InputError, load
from tracetui.spans.log import Log
from tracetui.spans.search import matching_runs, search_log, search_run
from tracetui.spans.search.prefilter import fold, places
from tracetui.spans.search.query import parse

QUESTION = {"role": "user", "content": "Weather in Oslo?"}
RESULT = {"role": "tool", "content": "Heavy rain"}
AGENT = [
    span("root", took=3000, input=[QUESTION], output=[QUESTION, RESULT], kind="graph")
    | {"meta": {"thread_id": "abc", "user": 42, "tags": ["nightly"], "app": {"v": "1.2"}}},
    span("agent", "root", at=1, took=2500, kind="node", input=[QUESTION], wrote=["messages"]),
    span("llm", "agent", at=2, took=2400, kind="model", input=[QUESTION], model="gpt-4o")
    | {"usage": {"input": 1500, "output": 20}},
    span("tools", "root", at=2600, took=30, kind="node", output=[RESULT], error="Boom: no"),
    span("weather", "tools", at=2601, took=9, kind="tool", output="Heavy rain"),
    span("news", "tools", at=2611, took=9, kind="tool", error="Boom: no"),
    span("answer", "root", at=2700, took=9, kind="model", input=[QUESTION, RESULT]),
]


class Prompt(TypedDict, total=False):
    prompt: str


def found(path, text, **options):
    return " ".join(hit.span.name for hit in search_run(load(path)[0], parse(text, **options)))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("OSLO", "root"),
        ("rain", "weather"),
        ('"heavy rain"', "weather"),
        ('"rain heavy"', ""),
        ("rain heavy", "root tools weather answer"),
        ("oslo rain kind:model", "answer"),
        ("kind:model -oslo", ""),
        ("kind:model -rain", "llm"),
        ("oslo -rain", "agent"),
        ("rain kind:model", "answer"),
        ("Boom:", "news"),
        ("kind:tool status:error", "news"),
        ("kind:tool -status:error", "weather"),
        ("kind:tool -rain", "news"),
        ("kind:graph,tool", "root weather news"),
        ("name:a*", "agent answer"),
        ("duration>2s -kind:graph", "agent llm"),
        ("duration<=9ms", "weather news answer"),
        ("tokens>1k", "llm"),
        ("kind:node tokens>1,000", "agent"),
        ("cost>$0.001", "llm"),
        ("model:GPT-4o", "llm"),
        ("wrote:messages", "agent"),
        ("thread:abc kind:tool", "weather news"),
        ("meta.user:42 meta.tags:nightly meta.app.v:1.2 name:llm", "llm"),
        ("meta.user:4", ""),
        ("kind:tool status!=error", "weather"),
        ("tokens:>1k", "llm"),
        ("oslo -weather", ""),
    ],
)
def test_queries(path, text, names):
    assert found(write(path, *AGENT), text) == names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("knd:tool", r"no field 'knd' \(did you mean kind\?\)"),
        ("kind:tol", r"no kind 'tol' \(did you mean tool\?\)"),
        ("status:bad", "there are running, ok, error"),
        ("duration>2", "write it like 2s"),
        ("tokens>many", "write it like 1000"),
        ("name>3", "name is text"),
        ("kind: tool", "needs a value"),
        ('"open phrase', "not closed"),
        ("duration > 2s", "write duration>2s"),
        ("kind:tool OR kind:model", "kind:tool,model"),
    ],
)
def test_a_mistyped_query_says_what_is_wrong(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_a_shared_history_is_searched_once(path):
    write(
        path,
        value("1", value=[QUESTION]),
        start("root", input={"@": "1"}),
        start("first", "root", at=1, input={"@": "1"}),
        value("2", join=[{"@": "1", "from": 0, "to": 1}, [RESULT]]),
        end("first", at=2, output={"@": "2"}),
        start("second", "root", at=3, input={"@": "2"}),
    )
    assert (found(path, "oslo"), found(path, "rain")) == ("root", "first")


def test_a_word_in_a_files_path_first_appears_once(path):
    write(path, *[span(name, at=n, source=f"shop.py:{n}") for n, name in enumerate("ab")])
    assert (found(path, "shop"), found(path, "shop", every=True)) == ("a", "a b")


def test_every_span_that_holds_a_word(path):
    assert found(write(path, *AGENT), "oslo kind:model", every=True) == "llm answer"


def test_each_span_that_logged_a_line_is_a_hit(path):
    for at, name in enumerate("ab"):
        record = {"event": "log", "trace": "t", "id": name, "time": T0, "level": "warning"}
        write(path, start(name, at=at), record | {"logger": "shop", "text": "Out of stock"})
    assert found(path, '"of stock"') == "a b"


def test_a_phrase_is_found_where_a_traced_text_was_continued(path):
    rules = "Follow the policy with care.\n" * 50

    def ruling(name, verdict):
        return name, lambda _: {"prompt": f"{rules}The refund was {verdict} today."}

    trace(path, chain(Prompt, ruling("first", "approved"), ruling("second", "denied")), {})
    assert b'"join"' in path.read_bytes()
    assert found(path, '"refund was denied"') == "second"
    assert found(path, "policy") == "first"
    assert found(path, "kind:node -approved") == ""


def test_a_long_history_takes_memory_in_proportion_to_its_log(path):
    def peak(turns):
        lines = [start("root", trace=str(turns)), value("0", trace=str(turns), value=["page"])]
        for turn in range(1, turns):
            parts = [{"@": str(turn - 1), "from": 0, "to": turn}, [f"page {turn}"]]
            lines += [value(str(turn), trace=str(turns), join=parts)]
            lines += [start(f"s{turn}", "root", at=turn, trace=str(turns), input={"@": str(turn)})]
        (run,) = [run for run in load(write(path, *lines)) if run.trace == str(turns)]
        tracemalloc.start()
        try:
            assert len(search_run(run, parse("page"))) == turns - 1
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(2000) < 8 * peak(500)  # by the square, it would be 16 times as much


@pytest.mark.parametrize("escaped", [True, False])
@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Привет, МИР", "мир"),
        ("die Straße", "STRASSE"),
        ("ΟΔΟΣ", "οδος"),
        ("İstanbul", "istanbul"),
        ("東京タワー", "東京"),
        ("so 🙂", "🙂"),
        ("ZOË", "zoë"),
        ('say "hi" a/b', r'"\"hi\" a/b"'),
        ("see https://example.org/x", "https://example.org/x"),
        (json.dumps({"city": "Zürich"}), "ZÜRICH"),
    ],
)
def test_any_case_and_script_escaped_or_not(path, text, word, escaped):
    lines = [span("a", output=text), span("b", trace="u", output="nothing")]
    path.write_bytes(as_bytes(json.dumps(line, ensure_ascii=escaped) for line in lines))
    with Log([path]) as log:
        log.read_all()
        steps = search_log(log, parse(word), log.traces())
        assert [(trace, ids) for _, trace, ids in steps if ids] == [("t", ["a"])]


@pytest.mark.parametrize(
    ("text", "traces"),
    [
        ("status:ok", ["t"]),
        ("status:error", ["u"]),
        ("kind:tool status:error", ["t"]),
        ("duration<1s", ["u"]),
        ("errors>1 tokens>1000 cost>0.001 thread:abc meta.user:42", ["t"]),
        ("oslo rain", ["t"]),
        ("-oslo", ["u"]),
    ],
)
def test_terms_describe_the_run_unless_a_step_is_named(path, text, traces):
    with Log([write(path, *AGENT, span("x", trace="u", at=5, error="no"))]) as log:
        log.read_all()
        assert matching_runs(log, parse(text), log.traces()) == traces


def test_highlights_fall_on_the_original_text():
    assert places("Große STRASSE, Straße", [fold("straße")]) == [(6, 13), (15, 21)]


def test_an_amount_is_exact(path):
    assert found(write(path, span("a", took=1100)), "duration=1.1s") == "a"


def test_the_traceback_of_a_cancelled_span_is_searched(path):
    assert found(write(path, span("a", status="cancelled", traceback="in poll")), "poll") == "a"


THROWN = ("exception", {"exception.type": "KeyError", "exception.message": "city"})
TOKEN = {"event": "token", "trace": "t", "id": "a", "time": T0}


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        ([otlp(otlp_span(events=[THROWN], status={"code": 2}))], '"KeyError: city"'),
        ([start("a"), TOKEN | {"text": "Par"}, TOKEN | {"text": "is"}], "paris"),
        (
            [
                start("a"),
                TOKEN | {"text": "Par"},
                TOKEN | {"text": "is"},
                end("a", root=True, status="cancelled"),
            ],
            "paris",
        ),
        ([json.dumps(span("a", output="x=1+2")).replace("=", "\\u003d")], "x=1+2"),
    ],
)
def test_text_that_the_file_has_in_pieces(path, lines, text):
    with Log([write(path, *lines)]) as log:
        log.read_all()
        assert matching_runs(log, parse(text), log.traces()) == log.traces() != []
