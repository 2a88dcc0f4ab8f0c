"""`--baseline`, as a CI job and the explorer's user give it."""

import pytest
from support.logs import rows, span, tracetui, write
from support.terminal import Terminal


def run(name, order, asked="Refund the lamp.", meta=None, **root):
    """A run that refunds `order`."""
    given = {"messages": [{"role": "user", "content": asked, "id": name}]}
    refund = {"name": "refund", "kind": "tool", "input": {"order": order}, "output": "done"}
    return [
        span(name, trace=name, kind="graph", took=9, input=given, meta=meta, **root),
        span(f"{name}-call", name, trace=name, took=9, **refund),
    ]


@pytest.fixture
def logs(tmp_path):
    def logs(new, good):
        paths = tmp_path / "new.jsonl", tmp_path / "good.jsonl"
        for path, runs in zip(paths, (new, good), strict=True):
            write(path, *(line for lines in runs for line in lines))
        return paths[0], "--baseline", paths[1]

    return logs


def rules(*arguments):
    return {row["trace"]: row["rule"] for row in rows("check", *arguments)}


def test_a_difference_fails_the_gate_unless_its_rule_is_ignored(logs):
    given = logs([run("same", "A17"), run("other", "B42")], [run("good", "A17")])
    done = tracetui("check", *given)
    assert done.returncode == 1
    assert "! warning [baseline]  tool refund" in done.stdout
    assert 'refund got order "B42", where a good run gave it order "A17".' in done.stdout
    assert done.stdout.endswith("1 warning in 2 runs.\n")
    assert tracetui("check", *given, "--ignore", "baseline").returncode == 0
    assert tracetui("check", *given, "--run", "same").returncode == 0


def test_runs_pair_by_their_whole_question(logs):
    first, second, third = ("Read this. " * 30 + f"Refund order {n}." for n in (1, 2, 3))
    good = [run("g1", "A17", first), run("g2", "B42", second)]
    new = [run("right", "B42", second), run("wrong", "B42", first), run("alone", "C9", third)]
    assert rules(*logs(new, good)) == {"wrong": "baseline", "alone": "no-baseline"}


def test_a_root_with_no_input_is_paired_by_the_first_step_that_has_one(logs):
    def in_main(name, order, asked):
        agent, refund = run(name, order, asked)
        return [span("main", trace=name, took=9, input={}), agent | {"parent": "main"}, refund]

    good = [in_main("g1", "A17", "First"), in_main("g2", "B42", "Second")]
    new = [in_main("right", "A17", "First"), in_main("wrong", "A17", "Second")]
    assert rules(*logs(new, good)) == {"wrong": "baseline"}


def test_runs_pair_by_their_test_and_then_by_their_question_within_it(logs):
    test = {"test": "refunds"}
    good = [run("g1", "A17", "First", test), run("g2", "B42", "Second", test)]
    new = [
        run("reworded", "B42", "Another", test),
        run("swapped", "B42", "First", test),
        run("untested", "A17", "Second"),
        run("new-test", "A17", "First", {"test": "returns"}),
    ]
    assert rules(*logs(new, good)) == {
        "swapped": "baseline",
        "untested": "baseline",
        "new-test": "no-baseline",
    }


def test_pair_by_comes_before_the_test(logs):
    one, two = ({"test": "refunds", "case": {"row": row}} for row in (1, 2))
    good = [run("g1", "A17", meta=one), run("g2", "B42", meta=two)]
    given = logs([run("right", "A17", meta=one), run("wrong", "A17", meta=two)], good)
    assert rules(*given) == {}
    assert rules(*given, "--pair-by", "meta.case.row") == {"wrong": "baseline"}


def test_a_failed_run_in_the_baseline_excuses_nothing(logs):
    good = [run("good", "A17"), run("crashed", "B42", error="ValueError")]
    done = tracetui("check", *logs([run("new", "B42")], good))
    assert done.returncode == 1
    assert "left out of the baseline: 1 run that failed" in done.stderr


@pytest.mark.parametrize(
    ("good", "options", "said"),
    [
        ([run("good", "A17", "Another question")], [], "no run has a good run of its task"),
        ([run("good", "A17", error="ValueError")], [], "the baseline has no good run"),
        ([], [], "good.jsonl holds no runs"),
        ([run("good", "A17")], ["--pair-by", "meta.row"], "good.jsonl has meta.row"),
        ([run("good", "A17")], ["--pair-by", "row"], "such as meta.row"),
        ([run("good", "A17")], ["--baseline", "nowhere.jsonl"], "nowhere.jsonl"),
    ],
)
def test_a_gate_cannot_pass_with_nothing_compared(logs, good, options, said):
    done = tracetui("check", *logs([run("new", "A17")], good), *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


def test_pair_by_needs_a_baseline(logs):
    new, *_ = logs([run("new", "A17")], [])
    done = tracetui("check", new, "--pair-by", "meta.row")
    assert done.returncode == 2
    assert "--pair-by needs --baseline" in done.stderr


@pytest.mark.parametrize("command", ["tail", "replay"])
def test_the_explorer_shows_the_difference(logs, command):
    with Terminal(command, *logs([run("new", "B42")], [run("good", "A17")])) as terminal:
        terminal.wait_for("refund  baseline")
        terminal.send("e")
        terminal.wait_for('refund got order "B42"', "good run")
        assert terminal.quit() == 0


def test_a_tests_outcome_says_which_of_its_runs_are_good(logs):
    test = {"test": "test_refund"}
    good = [
        run("wrong", "B42", meta=test, test_outcome="failed"),
        run("right", "A17", meta=test, test_outcome="passed"),
        run("meant", "C9", "Refund nothing.", meta=test, error="no", test_outcome="passed"),
    ]
    new = [run("again", "B42", meta=test), run("same", "C9", "Refund nothing.", meta=test)]
    assert rules(*logs(new, good)) == {"again": "baseline"}
