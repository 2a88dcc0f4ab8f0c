"""What the printing commands have in common."""

from support.logs import span, tracetui, write


def test_a_step_that_hung_is_not_said_to_have_taken_no_time(path):
    for trace, took in (("a", 5), ("b", None)):
        write(path, span("job", trace=trace, kind="graph", took=took and 9))
        write(path, span("look", "job", trace=trace, kind="node", at=2, took=took))
    for command in (["stats", "--run", "b"], ["path"], ["diff"]):
        lines = tracetui(*command, path).stdout.splitlines()
        row = [line for line in lines if "look" in line and "→ look" not in line][-1]
        assert " ?" in row and "0µs" not in row, command
