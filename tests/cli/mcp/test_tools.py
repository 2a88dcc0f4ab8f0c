import os
import re
import shlex
import sys

import psutil
from support.logs import end, span, start, tracetui, write
from support.mcp_client import serving
from support.system import needs_unlink

PARIS = [sys.executable, "-m", "tracetui.fixtures.agents.paris"]


def ids_in(table):
    return [line.split()[0] for line in table.splitlines()[2:]]


async def test_an_agent_finds_a_bug_and_proves_its_fix_as_the_instructions_say(path):
    async with serving(path) as agent:
        assert "does not exist" in await agent.read("check", fails=True)
        tracetui("run", "-o", path, "--", *PARIS)

        findings = await agent.read("check")
        [bug] = re.findall(r"^(\w+) .* Paris\?", findings, re.MULTILINE)
        [tool] = re.findall(r"\[lost-arguments]  tool get_current_time \((\w+)\)", findings)
        assert "It is 14:52 in Paris." in await agent.read("show", transcript=True)
        assert "## Input\n\n```json\n{}" in await agent.read("show", span=tool)

        taught = re.search(r"`tracetui (rerun .*?) -- COMMAND`", agent.instructions)[1]
        words = [word.strip("\"'") for word in shlex.split(taught.replace("RUN", bug), posix=False)]
        allowed = ["--allow", "model", "--allow", "get_current_time"]
        assert tracetui(*words, *allowed, "--", *PARIS, "--fixed").returncode == 0
        assert '+ "It is 16:52 in Paris."' in await agent.read("diff", before=bug)
        assert "lost-arguments" not in await agent.read("check", run="last")


async def test_the_tools_only_read_and_say_what_the_commands_say(demo):
    def printed(*words):
        return tracetui(*words, demo, env=os.environ | {"COLUMNS": "200"}).stdout.splitlines()

    async with serving(demo) as agent:
        tools = [
            each.model_dump(by_alias=True) for each in (await agent.session.list_tools()).tools
        ]
        needed = {tool["name"]: tool["inputSchema"]["required"] for tool in tools}
        assert needed == {"search": ["query"]} | {
            name: [] for name in ("runs", "show", "check", "diff", "stats")
        }
        assert all(tool["annotations"]["readOnlyHint"] for tool in tools)

        async def lines(tool, **arguments):
            text = await agent.read(tool, **arguments)
            return re.sub(r" *\((run \w+, )?span \w+\)", "", text).splitlines()

        assert await lines("show") == printed("show", "--markdown")
        assert await lines("show", transcript=True) == printed("show", "--transcript")
        assert await lines("diff") == printed("diff")
        assert await lines("stats", where="paris") == printed("stats", "--where", "paris")
        assert sorted(await lines("check")) == sorted(printed("check"))
        assert await lines("check", select="error,retry", run="last") == ["No findings in 1 run."]
        assert (await lines("runs"))[:1:-1] == printed("runs")[1:]
        hits = await lines("search", query="kind:model paris", all=True)
        assert sorted(hits) == sorted(printed("search", "kind:model paris", "--all"))
        sets = {"where": "paris", "baseline_where": "-paris"}
        compared = printed("stats", "--where", "paris", "--baseline-where", "-paris")
        assert await lines("stats", **sets) == compared


async def test_a_wrong_call_is_told_how_to_put_it_right(path):
    async with serving(write(path, span("a"))) as agent:
        assert "show takes run, where," in await agent.call("show", run_id="t", fails=True)
        assert "there are check, runs," in await agent.call("list", fails=True)
        assert "`query`" in await agent.call("search", fails=True)
        assert "did you mean kind?" in await agent.call("search", query="knd:tool", fails=True)
        assert 'did you mean "loop"' in await agent.call("check", select="lop", fails=True)
        assert "has 1 page" in await agent.call("runs", page=2, fails=True)
        assert "diff needs two" in await agent.call("diff", fails=True)
        assert "the same run" in await agent.call("diff", before="t", fails=True)
        assert "`before` too" in await agent.call("diff", after="t", fails=True)
        assert await agent.read("search", query="zebra") == "No span matches."
        assert "# Run `t`" in await agent.read("show", run=None, span="", page="1")


@needs_unlink
async def test_it_follows_a_log_that_grows_is_emptied_rotated_and_deleted(path):
    async with serving(path) as agent:
        write(path, start("job", trace="one"))
        assert "No findings" in await agent.read("check", select="error")
        write(path, end("job", trace="one", root=True, error="Boom"), span("b", at=5, trace="two"))
        assert "Boom" in await agent.read("check", select="error")
        assert ids_in(await agent.read("runs")) == ["two", "one"]

        path.write_bytes(b"")
        assert await agent.read("runs") == "0 runs, newest first."
        write(path, span("c", trace="one", error="Bang"))
        assert "Bang" in await agent.read("check", select="error")

        rotated = path.rename(f"{path}.1")
        write(path, span("d", at=9, trace="new"))
        assert ids_in(await agent.read("runs")) == ["new", "one"]
        rotated.unlink()
        write(path, '{"trace": "torn')
        assert re.match(r"note: .*:2: skipped.*\n1 run,", await agent.read("runs"))


async def test_of_two_files_the_last_runs_are_compared(tmp_path):
    old, new = tmp_path / "old.jsonl", tmp_path / "new.jsonl"
    write(old, span("a", trace="old", output=1))
    async with serving(old, new) as agent:
        assert "new.jsonl does not exist\n1 run" in await agent.read("runs")
        write(new, *[span("a", at=n, trace=f"new{n}", output=n) for n in (2, 3)])
        assert re.match(r"- run old .*\n\+ run new3", await agent.read("diff"))
        assert re.match(r"- run new2 .*\n\+ run new3", await agent.read("diff", before="new2"))


async def test_a_log_that_is_read_on_every_core(path):
    filler = "word " * 20_000
    lines = [span("a", at=n, trace=f"r{n}", input=filler) for n in range(400)]
    write(path, span("first", trace="old", at=-1, error="Boom"), *lines)
    async with serving(path) as agent:
        assert (await agent.read("check")).endswith("1 error in 401 runs.")
        assert (await agent.read("search", query="boom")).startswith("old first")


async def test_the_server_outlives_its_reader_and_leaves_no_process(path):
    async with serving(write(path, span("a"))) as agent:
        family = psutil.Process().children(recursive=True)
        [server] = [each for each in family if each.cmdline()[-2:] == ["mcp", str(path)]][-1:]
        [reader] = [each for each in server.children() if "spawn_main" in str(each.cmdline())]
        reader.kill()
        assert "was started anew" in await agent.call("runs", fails=True)
        assert ids_in(await agent.read("runs")) == ["t"]
        helpers = [each for each in server.children() if "spawn_main" in str(each.cmdline())]
    assert helpers and not psutil.wait_procs(helpers, 30)[1]


def test_it_ends_quietly_with_its_input_and_refuses_what_it_cannot_serve(path):
    done = tracetui("mcp", path)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    for words, cause in [(["-"], "cannot be -"), ([path, "--mask-function", "no:such"], "'no'")]:
        done = tracetui("mcp", *words)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        assert cause in done.stderr


def test_without_the_extra_it_says_what_to_install(path, tmp_path):
    (tmp_path / "mcp.py").write_bytes(b"raise ImportError('not there')")
    done = tracetui("mcp", path, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 2 and "'tracetui[mcp]'" in done.stderr
