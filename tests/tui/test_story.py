"""Reading a prebuilt agent: its rows, its files, its transcript, and the line where it hangs."""

import pytest
from support.explorer import SMALL, explorer
from support.logs import T0, end, span, start, write
from support.stories import STACK, SUMMARY, trace_chat, trace_planner

from tracetui.spans.model.timestamps import now


async def test_the_transcript_has_the_thread_and_leads_to_a_span_of_another_run(path):
    async with explorer(trace_chat(path)) as view:
        await view.press("c")
        await view.until("Transcript   thread kim")
        await view.until("Goodbye.")
        assert view.text.count("Where is my lamp?") == 1 and f"summary   {SUMMARY}" in view.text
        await view.press("g", "e", "tab")
        await view.until(lambda: "lamp" not in view.text and "for a decision on" in view.text)
        await view.press("enter")
        assert "Refund the rug." in view.selected("runs")
        assert "HumanInTheLoopMiddleware.after_model" in view.selected("spans")


async def test_the_transcript_opens_at_the_selected_span(path):
    async with explorer(trace_planner(path), size=(80, 12)) as view:
        await view.press("enter", "G", "c")
        await view.until("▌  assistant It is all planned.")


async def test_the_transcript_follows_a_live_run(path):
    at = (now() - T0) // 1000
    question = {"messages": [{"role": "user", "content": "Count."}]}
    write(path, start("graph", at=at, kind="graph", input=question))
    async with explorer(path, size=SMALL) as view:
        await view.press("c")
        await view.until("user      Count.")
        for number in range(30):
            write(path, span(f"t{number}", "graph", at=at + number, kind="tool", output="ok"))
        write(path, start("chat", "graph", at=at + 40, kind="model"))
        write(path, {"event": "token", "trace": "t", "id": "chat", "time": now(), "text": "Thir"})
        await view.until("assistant Thir")
        await view.press("g")
        write(path, end("chat", at=at + 50, output={"role": "assistant", "content": "Thirty."}))
        write(path, end("graph", at=at + 51, root=True))
        await view.until("  ok  ")
        assert "Count." in view.text and "Thirty." not in view.text


async def test_traced_text_stays_text_in_the_transcript(path):
    evil = "x\x1b]0;title\x07[/b]\ud83d"
    write(path, span(evil, kind="tool", input={evil: evil}, output=evil, meta={"thread_id": evil}))
    async with explorer(path) as view:
        await view.press("c")
        await view.until("← x\\x1b]0;title\\x07[/b]")
        await view.press("G", "y")
        assert all(line.isprintable() for line in view.text.split("\n"))


async def test_a_step_and_its_tool_show_the_file_as_a_diff(path):
    async with explorer(trace_planner(path)) as view:
        await view.press("enter", "G", "k", "k")
        for name in ("write_file · tool", "tools · node"):
            page = view.pane("detail")
            assert name in page and "edited /plan.md" in page
            assert "-train: unknown" in page and "+train: IC 71" in page
            await view.press("k")


async def test_a_summary_is_not_folded_with_the_history(path):
    async with explorer(trace_chat(path)) as view:
        await view.ask("/", "kind:node name:SummarizationMiddleware")
        await view.press("escape", "z", "z")
        assert SUMMARY in view.pane("detail") and "summary " in view.pane("spans")
        await view.press("G")
        assert "gpt-4o-mini · model" in view.pane("detail") and SUMMARY in view.pane("detail")


@pytest.mark.parametrize("size", [SMALL, (100, 30)])
async def test_no_name_is_cut_while_the_screen_has_room(path, size):
    name = "HumanInTheLoopMiddleware[refunds].before_each_model"
    model = span("chat", name, kind="model", usage={"input": 5, "output": 5})
    write(path, span("graph"), span(name, "graph", kind="node"), model)
    async with explorer(path, size=size) as view:
        assert name in view.pane("spans")


async def test_the_line_where_it_hangs_is_on_the_row_and_the_page(path):
    at = (now() - T0) // 1000
    write(path, start("graph", at=at), start("stock", "graph", at=at, kind="tool"))
    async with explorer(path) as view:
        write(path, {"event": "update", "trace": "t", "id": "stock", "stack": STACK})
        await view.until("stock  at app.py:12 in fetch")
        await view.until("reply = queue.get()")
        assert "1 frame in langgraph" in view.pane("detail")
        await view.press("enter", "G")
        write(path, end("stock", at=at + 6000))
        await view.until("where it was silent")
        assert "app.py" not in view.text


async def test_the_transcript_of_a_replay_knows_no_more_than_the_replay(path):
    async with explorer(trace_planner(path)) as view:
        view.send("r", "c")  # before the replay has loaded
        await view.until("It is all planned.")
        await view.until("Transcript")
        await view.press("escape", "0", ".", "c")
        await view.until("user      Plan a weekend")
        assert "It is all planned." not in view.text
