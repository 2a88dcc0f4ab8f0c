"""Values of every shape and size."""

import asyncio
import base64
import json
import math
import re
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Raw
from support.explorer import explorer
from support.logs import end, span, start, value, write
from support.reading import reading, run_of

from tracetui.spans.display.text import width
from tracetui.spans.model.json_codec import raw
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import KINDS, Span
from tracetui.tui.detail import lazy_json
from tracetui.tui.detail.document import Document, Item, LazyItems
from tracetui.tui.detail.hits import HitFinder
from tracetui.tui.detail.json_scanner import JsonScanner
from tracetui.tui.detail.render_context import RenderCache, RenderContext
from tracetui.tui.detail.sections.text import Slot, prose
from tracetui.tui.detail.span_page import raw_page, span_page
from tracetui.tui.detail.state_page import state_page


async def test_json_folds_and_opens_inside_strings(path):
    body = json.dumps({"città": "Roma", "lines": "one\ntwo", "pad": "x" * 60})
    run = run_of(path, span("s", output={"body": body, "empty": "", "n": None}))
    async with reading(run, "s", size=(60, 20)) as reader:
        assert 'body: JSON text città: "Roma"' in reader.words
        assert re.search(r"lines: one\n +two\n", reader.text)
        assert 'empty: "" n: null' in reader.words
        await reader.move_to("città")
        await reader.press("h", "h")
        assert '▸ body: JSON text {"città": "Roma"' in reader.cursor_line
        await reader.press("]")
        assert "span: " in reader.text
        await reader.press("[", "[", "[")
        assert "▾" not in reader.text


async def test_wrapping_is_on_a_key_and_unwrapped_text_pans(path):
    run = run_of(path, span("s", output="word " * 30 + "END"))
    async with reading(run, "s", size=(60, 20)) as reader:
        assert "END" in reader.text
        await reader.press("W")
        assert "END" not in reader.text and "unwrapped" in reader.lines[0]
        await reader.press(*"d" * 8)
        assert "END" in reader.text


async def test_binary_data_shows_as_a_type_and_a_size(path):
    data = base64.b64encode(bytes(12_300)).decode()
    blocks = [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}},
        {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}},
    ]
    line = span(
        "s", input=[{"role": "user", "content": blocks}], output={"pdf": "data:;base64,AA=="}
    )
    async with reading(run_of(path, line), "s") as reader:
        assert "‹image/png, 12.3 kB› ‹image/jpeg, 12.3 kB›" in reader.words
        assert "‹binary data, 1 B›" in reader.text and "AAAA" not in reader.text


async def test_traced_text_stays_text(path):
    evil = "[/INST]\x1b[2J\x9b\u202e"
    fields = {"name": evil, "error": evil, "traceback": evil, "meta": {evil: evil}, "finish": evil}
    run = run_of(
        path, span("s", input={evil: evil}, output=[{"role": evil, "content": evil}], **fields)
    )
    async with reading(run, "s", size=(160, 30)) as reader:
        assert reader.text.count("[/INST]\\x1b[2J\\x9b\\u202e") >= 7
        assert not set(reader.text) & set("\x1b\x9b\u202e")


async def test_a_search_unfolds_to_its_hits_and_steps_through_them(path):
    rows = [{"id": n, "note": "plain " * 20} for n in range(3_000)]
    rows[1_500]["note"] += "the Straße"
    rows[2_900]["deep"] = json.dumps({"a": ["STRASSE", "x" * 200]})
    async with reading(run_of(path, span("s", input=rows, output="done")), "s") as reader:
        reader.detail.highlight(["strasse"])
        await reader.settle()
        assert "Straße" in reader.cursor_line and reader.hits == ["Straße"]
        await reader.press("n")
        assert "STRASSE" in reader.cursor_line
        await reader.press("N")
        assert "Straße" in reader.cursor_line
        reader.detail.highlight([])
        await reader.settle()
        assert reader.hits == []


async def test_a_hit_is_marked_across_a_line_break_and_deep_in_a_long_text(path):
    text = "あ" * (40 * 2048 - 2) + "東京タワー" + "あ" * 9_000
    async with reading(run_of(path, span("s", input=text, output=1)), "s") as reader:
        reader.detail.highlight(["東京タワー"])
        await reader.settle()
        assert "".join(reader.hits) == "東京タワー"


HUGE = {
    "lines": lambda: "first\n" + "a line of text\n" * 200_000 + "the last",
    "one line": lambda: "first" + "x" * 3_000_000 + " the last",
    "not Latin": lambda: "first" + "日本語のテキスト" * 100_000 + " the last",
    "a list": lambda: ["first", *range(200_000), "the last"],
    "an object": lambda: {"first": 0} | {f"key {n}": n for n in range(100_000)} | {"z": "the last"},
    "JSON text": lambda: json.dumps(["first", *range(200_000), "the last"]),
}


@pytest.mark.parametrize("shape", HUGE)
async def test_a_huge_value_is_not_decoded_for_a_key_and_then_scrolls(path, shape, monkeypatch):
    lines = [start("s"), value("1", value=HUGE[shape]()), end("s", root=True, output={"@": "1"})]
    run = run_of(path, *lines)
    async with reading(None, None, size=(80, 24)) as reader:
        reader.detail.show(run, run.root)
        assert "reading…" in str(reader.detail.draw_lines(80, 24))
        await reader.settle()
        assert "first" in reader.text

        made = []
        monkeypatch.setattr(
            LazyItems, "__getitem__", lambda many, n: made.append(n) or many.make(n)
        )
        await reader.press("pagedown", "G")
        assert "the last" in reader.words and "Metadata" in reader.cursor_line
        await reader.press("pageup", "pageup", "g")
        assert "first" in reader.text
        assert 0 < len(made) < 5_000


async def test_the_mouse_folds_scrolls_and_drags(path):
    run = run_of(path, span("s", output=[f"item {n}" for n in range(10_000)]))
    async with reading(run, "s", size=(80, 12)) as reader:
        await reader.pilot.click(offset=(79, 6))
        await reader.settle()
        assert "item 5000" in reader.text
        await reader.pilot.click(offset=(79, 1))
        await reader.pilot.click(offset=(1, 2))
        await reader.settle()
        assert "▸ Output      10,000 items" in reader.cursor_line


def page_of(span, room):
    run = Run("t")
    graph = Span(id="g", kind="graph", children=[span])
    run.by_id = {"g": graph, "s": span}
    page = RenderContext(run, span, RenderCache())
    page.width, page.patient = room, True
    return page


def opened(root):
    class Everything(dict):
        def get(self, path, default):
            return True

    return Document(root, Everything())


@given(st.text("ab 日é\n", max_size=200), st.integers(1, 80), st.integers(8, 90))
def test_wrapping_loses_nothing_and_fits(piece, times, room):
    text = piece * times
    rows = opened(Item(below=[prose(Slot(page_of(Span(), room), clip=3), text)])).rows_from()
    lines = ["".join(part for part, _ in row.line[1:]) for row in rows]
    assert "".join("".join(lines).split()) == "".join(text.split())
    assert max(map(width, lines)) <= room - 2


KEYS = st.sampled_from(
    "role content type text tool_calls invalid_tool_calls id name args tool_call_id reasoning"  # noqa: SIM905
    " page_content metadata source summary thinking function image_url status send @".split()
)
WORDS = st.sampled_from(["user", "tool", "assistant", "text", "tool_use", "reasoning", "{}", '"{'])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.text(max_size=30),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(KEYS, inner, max_size=5)
        | st.builds(
            lambda a, b: a | b,
            st.dictionaries(KEYS, inner),
            st.fixed_dictionaries({"role": WORDS, "content": inner}),
        )
        | st.builds(lambda a, b: {"page_content": a, "metadata": b}, WORDS, inner)
        | inner.map(json.dumps)
    ),
    max_leaves=15,
)


@given(st.sampled_from(KINDS), VALUES, VALUES, st.integers(1, 100), st.data())
def test_any_payload_reads_the_same_in_both_directions(kind, one, other, room, data):
    payloads = {"raw_input": raw(one), "raw_output": raw(other), "raw_tools": raw(one)}
    span = Span(id="s", parent="g", kind=kind, wrote=["role"], raw_interrupt=raw(other), **payloads)
    page = page_of(span, room)
    for root in (span_page(page, [], []), state_page(page), raw_page(page)):
        for document in (Document(root, {}), opened(root)):
            rows = list(document.rows_from())
            at = data.draw(st.integers(0, len(rows) - 1))
            assert list(document.rows_from(rows[at].path)) == rows[at:]
            assert list(document.rows_before(rows[at].path)) == rows[:at][::-1]
        forwards = [path for path in HitFinder(["e"]).under(root) if path]
        assert forwards == [path for path in HitFinder(["e"], -1).under(root) if path][::-1]


async def test_nesting_without_end_still_opens(path):
    deep = (
        '{"name": "s", "id": "s", "start": 1798884000, "output": '
        + "[" * 600
        + '"core"'
        + "]" * 600
        + "}"
    )
    async with reading(run_of(path, deep), "s") as reader:
        reader.detail.highlight(["core"])
        await reader.settle()
        assert "core" in reader.cursor_line


def test_a_long_list_is_lazy_and_equal_to_the_whole(path):
    rows = [{"n": n, "@@": {"@": "shared"}} for n in range(20_000)]
    run = run_of(
        path,
        start("s", input={"rows": {"@": "1"}}),
        value("1", value=rows),
        value("shared", value=7),
    )
    lazy = lazy_json.peek(run.root.values, run.root.raw_input)["rows"]
    assert isinstance(lazy, lazy_json.LazyList) and lazy[12_345] == {"n": 12_345, "@": 7}
    assert json.loads(lazy_json.as_text({"rows": lazy})) == run.root.input


async def test_n_goes_through_a_spans_hits_and_then_on_to_the_next_span(path):
    first = span("a", "g", kind="tool", output=["a needle", *range(50_000), "another needle"])
    write(path, span("g", took=9), first, span("b", "g", at=5, kind="tool", output="last needle"))
    async with explorer(path) as viewer:
        await viewer.press("enter", "enter")
        await viewer.ask("/", "needle")
        await viewer.until("a needle")
        viewer.app.explorer.detail.focus()
        await viewer.press("n")
        await viewer.until("another needle")
        await viewer.press("n")
        await viewer.until("last needle")


@given(st.lists(VALUES, min_size=1) | st.dictionaries(st.text('"\\,]{é'), VALUES, min_size=1))
def test_members_are_found_whatever_their_text_holds(whole):
    members = JsonScanner(Raw(json.dumps(whole, indent=1).encode()))
    while not members.whole:
        members.scan()
    texts = [bytes(members[n]).decode() for n in range(len(members))]
    form = "[%s]" if isinstance(whole, list) else "{%s}"
    assert len(texts) == len(whole)
    assert json.dumps(json.loads(form % ",".join(texts))) == json.dumps(whole)


@pytest.mark.parametrize("as_text", [False, True])
def test_a_huge_object_shows_and_copies_before_it_is_counted(as_text):
    table = {f"key {n}": n for n in range(100_000)}
    page = page_of(Span(id="s", raw_output=raw(json.dumps(table) if as_text else table)), 80)

    page.may_block = True

    def top():
        page.catch_up(deadline=0)
        rows = islice(Document(span_page(page, [], []), {}).rows_from(), 3)
        return "".join(text for row in rows for text, _ in row.line)

    assert ("reading…" in top()) == as_text
    assert "counting keys…" in top() and "key 1: 1" in top()
    assert len(page.cache.unscanned[0]) < 5_000
    assert json.loads(lazy_json.as_text(page.payload(page.span.raw_output))) == table
    page.catch_up(deadline=math.inf)
    assert "100,000 keys" in top()


async def test_a_search_waits_for_the_end_of_a_huge_object(path):
    table = {f"key {n}": n for n in range(70_000)} | {"last": "needle"}
    run = run_of(path, span("s", output=table))
    async with asyncio.timeout(30), reading(None, None) as reader:
        reader.detail.highlight(["needle"])
        await reader.show(run, "s")
        assert 'last: "needle"' in reader.cursor_line


async def test_long_text_that_only_begins_as_json_stays_text(path):
    text = "[" + "1, " * 400_000 + "oops]"
    async with reading(run_of(path, span("s", output=text)), "s") as reader:
        assert "[1, 1, 1," in reader.text and "JSON text" not in reader.text
