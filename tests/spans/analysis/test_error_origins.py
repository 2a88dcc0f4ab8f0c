"""Where an error began: asked of one span or of the whole run, the answer is the same."""

from support.logs import span, write

from tracetui.spans import load
from tracetui.spans.analysis.error_origins import error_origin, error_origins


def test_an_error_that_is_wrapped_on_its_way_up_and_one_that_was_caught(path):
    raised = {"traceback": "Traceback"}
    write(
        path,
        span("run", took=900, error="StepError: step failed: connection refused", **raised),
        span("caught", "run", took=10, error="KeyError: 'some other key'", **raised),
        span("helper", "run", at=20, took=800),
        span("fetch", "helper", at=20, took=10, error="OSError: connection refused", **raised),
    )
    (run,) = load(path)
    origins = {origin.id: outermost.id for origin, outermost in error_origins(run).items()}
    assert origins == {"caught": "caught", "fetch": "run"}
    assert error_origin(run, run.root).id == "fetch"
    assert error_origin(run, run.by_id["caught"]).id == "caught"
