"""A model call's page: what streams, each call's result, and what the provider reported."""

from support.logs import T0, span, start
from support.reading import reading, run_of

from tracetui.spans.model.timestamps import now


def token(text, part=None):
    return {"event": "token", "trace": "t", "id": "m", "time": now(), "text": text, "part": part}


def live_model():
    return start("m", kind="model", at=(now() - T0) // 1000 - 20_000)


def asking(*paths):
    calls = [{"id": f"c{n}", "name": "delete", "args": {"path": p}} for n, p in enumerate(paths)]
    return span("m", "top", kind="model", output={"role": "assistant", "tool_calls": calls})


def deleting(path, output, **fields):
    fields |= {"name": "delete", "input": {"path": path}, "output": output}
    return span(output, "top", kind="tool", at=5, **fields)


async def test_thinking_text_and_arguments_show_as_they_stream(path):
    run = run_of(path, live_model(), token("They want ", "reasoning"), token("a file", "reasoning"))
    async with reading(run, "m") as reader:
        assert "Reply thinking They want a file▍" in reader.words
        assert "silent for 2" not in reader.text
        await reader.show(
            run_of(path, token("Writing it."), token('{"path": "a', "arguments")), "m"
        )
        assert 'thinking They want a file Writing it. → {"path": "a▍' in reader.words


async def test_a_stream_without_its_text_is_not_waiting(path):
    async with reading(run_of(path, live_model(), token("", "reasoning")), "m") as reader:
        assert "its text is not in the log" in reader.text and "waiting" not in reader.text


async def test_a_result_stands_under_its_own_call(path):
    run = run_of(path, span("top", took=9), asking("prod.db", "tmp"), deleting("tmp", "freed"))
    async with reading(run, "m") as reader:
        assert '{"path": "prod.db"} → delete {"path": "tmp"} ← freed' in reader.words


async def test_each_of_many_calls_has_its_result(path):
    paths = [f"f{n}" for n in range(40)]
    tools = [deleting(name, f"freed {name}") for name in paths]
    run = run_of(path, span("top", took=9), asking(*paths), *tools)
    async with reading(run, "m", size=(100, 100)) as reader:
        assert '{"path": "f39"} ← freed f39' in reader.words


async def test_a_call_with_huge_arguments_has_its_result(path):
    huge = [f"file {n}" for n in range(100_000)]
    run = run_of(path, span("top", took=9), asking(huge), deleting(huge, "freed"))
    async with reading(run, "m", size=(100, 60)) as reader:
        assert "← freed" in reader.words


async def test_a_whole_response_reads_as_its_message(path):
    call = {
        "type": "function_call",
        "call_id": "c",
        "name": "weather",
        "arguments": '{"at": "Oslo"}',
    }
    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Look it up."}]}
    response = {"object": "response", "output": [thought, call]}
    async with reading(run_of(path, span("m", kind="model", output=response)), "m") as reader:
        assert 'thinking Look it up. → weather {"at": "Oslo"}' in reader.words
        assert reader.text.count("Oslo") == 1


async def test_the_header_has_the_provider_tier_cache_writes_and_reported_cost(path):
    usage = {"input": 1500, "output": 20, "cached": 100, "cache_write": 1200}
    facts = {"provider": "anthropic", "service_tier": "priority", "cost": 0.0123, "usage": usage}
    async with reading(run_of(path, span("m", kind="model", **facts)), "m", (160, 9)) as reader:
        assert "1,500 in (100 cached, 1,200 written to cache), 20 out" in reader.text
        assert "$0.0123 reported · anthropic · priority tier" in reader.text
