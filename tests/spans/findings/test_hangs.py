"""`unfinished` names the user's own line, from a stack or from the traceback of Ctrl-C."""

import pytest
from support.agents import found
from support.logs import T0, span, write

from tracetui.spans import load
from tracetui.spans.analysis.stack_frames import own_lines

LIBRARIES = (
    '  File "/app/.venv/lib/python3.12/site-packages/httpx/_client.py", line 9, in send\n'
    '  File "/usr/lib/python3.12/socket.py", line 7, in readinto\n'
    '  File "<frozen codecs>", line 3, in decode\n'
)


def frames(line):
    outer = '  File "/app/shop.py", line 1, in stock\n    return fetch()\n'
    return f'{outer}  File "/app/shop.py", line {line}, in fetch\n    get(url)\n{LIBRARIES}'


STACK = f"Stack (most recent call last):\n{frames(12)}"


def test_the_innermost_line_that_is_no_librarys():
    assert [(str(line), line.code) for line in own_lines(STACK)] == [
        ("shop.py:12 in fetch", "get(url)")
    ]
    assert own_lines(LIBRARIES) == []


@pytest.mark.parametrize(
    ("stack", "ending"),
    [
        (STACK, "it was last at shop.py:12 in fetch: get(url)"),
        (
            "".join(f"One of several steps:\n{frames(line)}" for line in (12, 30, 12)),
            "at shop.py:12 in fetch or shop.py:30 in fetch.",
        ),
        (LIBRARIES, "when the writer died."),
    ],
)
def test_a_killed_program_leaves_its_line(path, stack, ending):
    (finding,) = load(write(path, span("stock", took=None, stack=stack)))[0].findings
    assert finding.level == "error" and finding.message.endswith(ending)


def test_a_hang_is_named_as_soon_as_it_has_a_stack(path):
    (run,) = load(write(path, span("stock", took=None, status="running", stack=STACK)))
    run.frozen_at = T0 + 6_000_000
    assert found(run) == ["note unfinished stock"]
    assert "shop.py:12" in run.findings[0].message


def test_a_slow_step_that_ended_is_fine(path):
    assert load(write(path, span("stock", took=7000, stack=STACK)))[0].findings == []


@pytest.mark.parametrize("tool", [{"took": None, "status": "cancelled"}, {"took": 7990}])
def test_ctrl_c_blames_the_tool_that_its_node_waited_for(path, tool):
    waiting = '  File "/usr/lib/python3.12/concurrent/futures/_base.py", line 4, in result\n'
    stopped = {"took": 8000, "status": "cancelled", "traceback": f"{waiting}KeyboardInterrupt\n"}
    write(path, span("tools", kind="node", **stopped), span("quick", "tools", kind="tool"))
    (run,) = load(write(path, span("stock", "tools", kind="tool", stack=STACK, **tool)))
    assert found(run) == ["note unfinished stock"]
    assert "when Ctrl-C stopped it; it was last at shop.py:12" in run.findings[0].message


GET = {"kind": "request", "name": "GET shop/job", "http_status": 200}
LINE = "; it was last at shop.py:12 in fetch: get(url)"


def each_second(make):
    return [span(f"call{n}", "stock", at=1000 * n, **make(n)) for n in range(12)]


def live(path, *children, **fields):
    write(path, span("stock", took=None, status="running", stack=STACK, **fields), *children)
    (run,) = load(path)
    run.frozen_at = T0 + 12_000_000
    return run


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (lambda n: GET, "GET shop/job (12 times, each 200)"),
        (lambda n: GET | {"http_status": 200 + n // 6}, "GET shop/job (12 times, the last 201)"),
        (lambda n: GET if n else GET | {"name": "POST shop"}, "GET shop/job (11 times, each 200)"),
        (
            lambda n: GET if n % 2 else {"name": "beat"},
            "beat (6 times) and GET shop/job (6 times, each 200)",
        ),
        (
            lambda n: {"name": "check", "input": {"attempt": n}, "output": "pending"},
            'check (12 times, each returned "pending")',
        ),
    ],
)
def test_a_step_that_polls_is_named_with_what_it_repeats(path, make, told):
    run = live(path, *each_second(make))
    assert found(run) == ["note unfinished stock"]
    assert run.findings[0].message.endswith(f"has only repeated {told}{LINE}")


def test_a_step_that_only_logs_that_it_waits(path):
    logs = [{"time": T0 + n * 10**6, "level": "info", "text": f"Try {n}"} for n in range(12)]
    (finding,) = live(path, logs=logs).findings
    assert finding.message.endswith(f'repeated the log record "Try 11" (12 times){LINE}')


@pytest.mark.parametrize(
    "make",
    [
        lambda n: GET | {"name": f"GET shop/page/{n}"},
        lambda n: {"name": "save", "input": {"row": n}},
        lambda n: {"name": "gpt-4o", "kind": "model", "output": f"Step {n}."},
        lambda n: GET if n < 11 else {"name": "parse"},
    ],
)
def test_a_step_that_gets_on_is_not_taken_for_one_that_polls(path, make):
    assert found(live(path, *each_second(make))) == []


def test_a_kill_in_the_middle_of_a_request_blames_the_step_that_polls(path):
    last = span("last", "stock", at=12_000, took=None, kind="request", name="GET shop/job")
    write(path, span("stock", took=None, stack=STACK), *each_second(lambda n: GET), last)
    (finding,) = load(path)[0].findings
    assert finding.message == (
        "stock was still running when the writer died, "
        f"after it had repeated GET shop/job (13 times, each 200){LINE}"
    )
