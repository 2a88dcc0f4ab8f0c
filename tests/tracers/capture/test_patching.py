"""A library whose insides have changed costs its spans and one warning."""

from support.tracing import python


def test_the_program_runs_on(path):
    program = python(
        """
        import sys
        import langsmith.run_helpers
        from tracetui import Tracer, load, span

        del langsmith.run_helpers.trace
        with Tracer(sys.argv[1]), span("job"):
            print(langsmith.traceable(lambda: "answer")())
        print(load(sys.argv[1])[0].status, "agents" in sys.modules)
        """,
        path,
    )
    out, err = program.communicate()
    assert out == "answer\nok False\n"
    assert err.count("cannot capture all that langsmith does") == err.count("\n") == 1
