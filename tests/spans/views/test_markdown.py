"""A run as Markdown within a budget, and one span whole."""

import pytest
from markdown_it import MarkdownIt
from support.logs import span, write

from tracetui.fixtures.demo import trace_demo
from tracetui.spans import load
from tracetui.spans.views.markdown import run_markdown, span_markdown


def test_findings_come_first_and_then_every_step(path):
    trace_demo(path, "paris_broken", pace=0)
    text = run_markdown(load(path)[0])
    assert text.index("lost-arguments") < text.index("repeated-call") < text.index("## Spans")
    assert "in `{}`; out `2026-10-09 14:52:32 UTC`" in text
    assert "…" not in text


@pytest.mark.parametrize("budget", [0, 60, 400, 1500, 8000, 50_000])
def test_a_large_run_keeps_to_the_budget_and_keeps_its_fault(path, budget):
    steps = [span(f"step{n}", "run", at=n, input="text " * 300) for n in range(1000)]
    steps[500]["error"] = "E: the needle"
    text = run_markdown(load(write(path, span("run", took=1001), *steps))[0], budget)
    assert len(text) <= budget
    assert budget < 400 or "the needle" in text
    if budget >= 1500:
        assert "function `step500`" in text.partition("## Spans")[2] and len(text) > 0.7 * budget


def test_one_span_is_whole(path):
    long = "line\n" * 5000 + "the end"
    (run,) = load(
        write(path, span("say", input={"n": 1}, output=long, error="E: x", traceback="T"))
    )
    text = span_markdown(run, run.root)
    assert long in text and '"n": 1' in text and "## Traceback" in text and "## Findings" in text


def test_traced_text_stays_text(path):
    evil = "`` ``` <img src=x> [a](http://b) **c** _d_\n# e \x1b[31m"
    (run,) = load(write(path, span(evil, input=evil, output={evil: evil}, error=evil)))
    for text in (run_markdown(run), span_markdown(run, run.root)):
        html = MarkdownIt().render(text)
        assert not any(
            part in html for part in ("<img", "<a ", "<strong>c", "<em>", "<h1>e", "\x1b")
        )


def test_words_and_thinking_read_as_text(path):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "QUJD" * 9000}}
    asked = [{"role": "user", "content": [picture, {"type": "text", "text": "Is it paid?"}]}]
    thought = {"type": "thinking", "thinking": "A stamp.\nIt says so.", "signature": "c2ln"}
    written = {"role": "assistant", "content": [thought, "Yes."]}
    spoken = {"role": "assistant", "content": None, "audio": {"transcript": "It is."}}
    said = {"a": written, "b": spoken | {"reasoning": "Say it."}}
    replies = [span(id, "run", kind="model", input=asked, output=said[id]) for id in said]
    (run,) = load(write(path, span("run"), *replies))
    text = run_markdown(run)
    assert r"in `[image/png]\nIs it paid?`; thought `A stamp.\nIt says so.`; out `Yes.`" in text
    assert "thought `Say it.`; out `It is.`" in text
    assert "## Thinking\n\n```text\nA stamp.\nIt says so.\n```" in span_markdown(
        run, run.by_id["a"]
    )


def test_secrets_are_masked_unless_told_otherwise(path):
    (run,) = load(write(path, span("log_in", input={"password": "correct horse"})))
    assert "correct horse" not in run_markdown(run) + span_markdown(run, run.root)
    assert "correct horse" in run_markdown(run, mask=lambda value: value)
