"""Reading the spans of real runs."""

from random import Random

import pytest
from support.logs import T0, end, span, start, write
from support.reading import analysis_of, named, reading, run_of

from tracetui.fixtures.demo import trace_demo
from tracetui.spans import load
from tracetui.spans.log import Log
from tracetui.tui.base.styled_line import cells
from tracetui.tui.detail.pane import DetailPane


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("detail") / "run.jsonl"
    trace_demo(path, pace=0)
    runs = {}
    for run in load(path):
        runs["resumed" if run.root.name in runs else run.root.name] = run
    return runs


def user(text):
    return {"role": "user", "content": text}


def asks(*calls):
    listed = [{"id": id, "name": name, "args": args} for id, name, args in calls]
    return {"role": "assistant", "content": "", "tool_calls": listed}


def result(id, text):
    return {"role": "tool", "tool_call_id": id, "content": text}


def token(at, text):
    return {"event": "token", "trace": "t", "id": "m", "time": T0 + at * 1000, "text": text}


async def test_the_paris_bug_shows_with_both_values_side_by_side(demo):
    run = demo["paris_broken"]
    async with reading(run, named(run, "tool"), size=(80, 12)) as reader:
        await reader.analyse()
        assert "get_current_time · tool · ok" in reader.lines[0]
        assert '! The model asked for "Europe/Paris"' in reader.lines[1]
        assert '"Europe/Paris" │ {}' in reader.text
        assert "Input {} Output 2026-10-09 14:52:32 UTC" in reader.words
        await reader.move_to("see the model")
        await reader.press("enter")
        assert reader.app.jumps == [named(run, "model").id]


async def test_a_traceback_shows_the_users_frames_and_folds_the_libraries(demo):
    run = demo["weather"]
    async with reading(run, named(run, "tool")) as reader:
        assert "Error KeyError: 'Olympus Mons'" in reader.words
        assert "return _STATIONS[city]" in reader.text
        assert "context.run" not in reader.text
        await reader.move_to("frames in langchain_core")
        await reader.press("space")
        assert "context.run" in reader.text

        await reader.show(run, run.root)
        await reader.move_to("began in get_weather")
        await reader.press("enter")
        assert reader.app.jumps == [named(run, "tool").id]


async def test_a_reply_shows_what_became_of_its_tool_call(demo):
    run = demo["weather"]
    async with reading(run, named(run, "model")) as reader:
        assert '→ get_weather {"city": "Olympus Mons"} ← ✗ KeyError' in reader.words
        assert "Tools get_weather" in reader.words
        await reader.move_to("→ get_weather")
        await reader.press("enter")
        assert reader.app.jumps == [named(run, "tool").id]


async def test_tokens_and_cost_show_and_what_is_unknown_is_never_zero(demo, path):
    run = demo["chat"]
    async with reading(run, run.root) as reader:
        await reader.analyse()
        assert "9 in, 86 out · ~$0.0000" in reader.text
        await reader.show(run, named(run, "model"))
        assert "to first token" in reader.text and '"temperature": 0.0' in reader.text

        run = run_of(path, span("m", kind="model", model="home-made"))
        await reader.show(run, "m")
        await reader.analyse()
        assert "tokens unknown · cost unknown" in reader.text


async def test_a_paused_run_shows_its_question(demo):
    run = demo["refund"]
    async with reading(run, run.root) as reader:
        assert 'Question question: "Send this refund?"' in reader.words
        assert "asked by ask_approval" in reader.text


async def test_documents_read_as_documents(demo):
    run = demo["trip"]
    async with reading(run, named(run, "retriever")) as reader:
        assert "1 document" in reader.text and "page_content" not in reader.text
        assert ".md" in reader.text and "March" in reader.text
        await reader.press("R")
        assert "raw JSON" in reader.lines[0] and "page_content" in reader.text


async def test_a_node_shows_what_it_changed_and_what_it_read(demo):
    run = demo["research"]
    async with reading(run, named(run, "agent", 1)) as reader:
        assert '~ action: "web_search" · was "search_docs"' in reader.text
        assert 'Read question: "How do I give my agent a memory?"' in reader.words
        await reader.show(run, named(run, "web_search"))
        assert "held 1, now 2" in reader.text


async def test_the_state_view_leads_to_the_last_writer(demo):
    run = demo["research"]
    async with reading(run, named(run, "generate")) as reader:
        await reader.press("v")
        assert "question from the graph's input" in reader.words
        await reader.move_to("notes  written by web_search")
        await reader.press("enter")
        assert reader.app.jumps == [named(run, "web_search").id]

        await reader.show(demo["resumed"], named(demo["resumed"], "send_reply"))
        assert "draft made outside the run" in reader.words
        assert "decision written by ask_approval" in reader.words


async def test_history_is_folded_and_calls_stand_with_their_results(path):
    first = [{"role": "system", "content": "Be brief."}, user("Paris and Rome?")]
    calls = asks(("1", "time", {"city": "Paris"}), ("2", "time", {"city": "Rome"}))
    second = [*first, calls, result("2", "noon in Rome"), result("1", "noon in Paris")]
    thinking = {"type": "thinking", "thinking": "Both are noon."}
    reply = {"role": "assistant", "content": [thinking, {"type": "text", "text": "Noon."}]}
    run = run_of(
        path,
        span("g", took=9),
        span("a", "g", kind="model", input=first, output=calls),
        span("b", "g", at=5, kind="model", input=second, output=reply),
    )
    async with reading(run, "b") as reader:
        assert "2 messages already sent" in reader.text and "Be brief" not in reader.text
        assert (
            'assistant → time {"city": "Paris"} ← noon in Paris'
            ' → time {"city": "Rome"} ← noon in Rome'
            " Reply thinking Both are noon. Noon."
        ) in reader.words
        await reader.move_to("already sent")
        await reader.press("l")
        assert "system Be brief. user Paris and Rome?" in reader.words


async def test_text_streams_in_and_the_view_follows_until_the_reader_moves(path):
    write(path, start("m", kind="model", input=[user("Count.")]))
    with Log([path], follow=True) as log:
        log.read_all()
        source = log.reader("t")
        source.read()

        async def add(*lines):
            write(path, *lines)
            log.read_all()
            source.read()
            reader.detail.show(source.run, source.run.by_id["m"])
            await reader.settle()

        async with reading(source.run, "m", size=(80, 10)) as reader:
            assert "waiting for the model" in reader.text
            await add(*(token(n, f"line {n}\n") for n in range(30)))
            assert "line 29" in reader.text and "▍" in reader.text
            await reader.press("g")
            await add(token(31, "line 31\n"))
            assert "Count." in reader.text and "line 31" not in reader.text
            await add(end("m", at=40, root=True, output={"role": "assistant", "content": "Done."}))
            assert "Reply Done." in reader.words and "▍" not in reader.text


async def test_a_running_span_says_how_long_it_has_been_silent(path):
    run = run_of(path, start("g"), start("m", "g", kind="model"), token(2_000, "Hm"))
    run.frozen_at = T0 + 44_000_000
    async with reading(run, "g") as reader:
        assert "running · 44.0s" in reader.lines[0]
        assert "silent for 42.0s" in reader.text


async def test_a_replays_next_moment_keeps_the_folds(demo, path):
    line = span("s", input={"long": "x" * 70, "more": "y" * 70})
    async with reading(run_of(path, line), "s") as reader:
        await reader.move_to("Input")
        await reader.press("space")
        await reader.show(load(path)[-1], "s")
        assert "▸ Input" in reader.cursor_line
        reader.detail.show(None, None)
        await reader.press("j", "space", "y", "v", "G", "enter")
        assert not any(reader.lines[1:])


async def test_from_the_tree_a_long_prompt_leaves_room_for_the_reply(path):
    prompt = [user(f"question {n}") for n in range(10)]
    reply = {"role": "assistant", "content": "The answer."}
    run = run_of(path, span("m", kind="model", input=prompt, output=reply))
    async with reading(run, "m", size=(80, 9)) as reader:
        assert "The answer." not in reader.text
        reader.detail.blur()
        await reader.settle()
        assert "question 0" in reader.text and "⋮ Reply The answer." in reader.words

        lines = [start("m", kind="model"), *(token(n, f"line {n}\n") for n in range(30))]
        await reader.show(run_of(path.with_name("live.jsonl"), *lines), "m")
        assert "line 29" in reader.text and "to first token" in reader.text


async def test_no_keys_at_any_size_break_the_pane(demo):
    random = Random(7)
    places = [(run, span) for run in demo.values() for span in run.spans]
    actions = [
        binding.action
        for base in DetailPane.__mro__[:3]
        for binding in base.BINDINGS
        if "external" not in binding.action
    ]
    async with reading(*places[0]) as reader:
        detail = reader.detail
        for size in [(3, 1), (12, 2), (30, 5), (80, 9)]:
            await reader.pilot.resize_terminal(*size)
            for run, shown in random.sample(places, 20):
                detail.set_analysis(analysis_of(run), {})
                detail.highlight(random.choice([[], ["e"], ["paris"]]))
                detail.has_focus = random.random() < 0.7
                detail.show(run, shown)
                for action in random.choices(actions, k=12):
                    await detail.run_action(action)
                    assert [cells(line) for line in detail.draw_lines(*size)] == [size[0]] * size[1]
        await reader.pilot.pause()  # some actions send a key


async def test_a_failure_says_its_error_once_and_marks_the_code_that_raised(path):
    code = "total = " + "price + " * 8 + "rates[currency]"
    traceback = f'  File "app.py", line 3, in pay\n    {code}\n    {" " * 72}{"^" * 15}\n'
    failed = span("pay", error="KeyError: 'JPY'", traceback=traceback, source="/src/app.py:1")
    run = run_of(path, failed)
    async with reading(run, "pay", size=(60, 20)) as reader:
        await reader.analyse()
        assert "pay failed." in reader.text and reader.text.count("KeyError") == 1
        assert "· app.py:1" in reader.text and "^" not in reader.text
        pieces = [piece for line in reader.detail.draw_lines(60, 20) for piece in line]
        assert ("rates[currency]", "error bold") in pieces
