"""`logging` records stand on the span that wrote them."""

import logging
import logging.handlers
import sys
import warnings

import pytest
from support.tracing import graph_of, named, only_run

from tracetui import Tracer, span

KEY = "sk-proj-" + "Qm3x9Lr7Vb2Nc8Zd5Ty1Wk4Hf6Js0Pa"


@pytest.fixture
def log():
    logger = logging.getLogger("shop")
    logger.setLevel(logging.INFO)
    logger.propagate, logger.handlers = False, [logging.NullHandler()]
    return logger


def said(span):
    return [(record.level, record.text) for record in span.logs or ()]


def test_records_have_their_level_text_and_traceback_masked(path, tracing, log):
    def price(state):
        log.debug("below the level")
        log.info("%d items for %s", 3, KEY)
        try:
            {}["pear"]
        except KeyError:
            log.exception("used the default")

    log.warning("before any run")
    graph_of(price=price).invoke({}, tracing)
    node = named(only_run(path), "price")
    assert [(level, text[:20]) for level, text in said(node)] == [
        ("info", "3 items for [secret:"),
        ("error", "used the default"),
    ]
    assert node.logs[1].traceback.endswith("KeyError: 'pear'\n")
    assert "before any run" not in path.read_text()


def test_a_warning_that_is_routed_to_logging(path, monkeypatch):
    monkeypatch.setattr(logging.getLogger("py.warnings"), "propagate", False)
    with warnings.catch_warnings(action="always"), Tracer(path), span("job"):
        logging.captureWarnings(True)
        warnings.warn("old API", stacklevel=1)
        logging.captureWarnings(False)
    assert "UserWarning: old API" in only_run(path).root.logs[0].text


def test_clients_own_records_of_urls_are_left_out(path, caplog):
    caplog.set_level(logging.DEBUG)
    with Tracer(path), span("job"):
        logging.getLogger("httpx").info("GET https://shop.invalid/?near=home")
        logging.getLogger("openai._base_client").debug("Request options: ...")
    assert only_run(path).root.logs is None


def test_what_a_handlers_filter_redacts_stays_redacted(path, log):
    log.handlers[0] = logging.Handler()
    log.handlers[0].emit = log.handlers[0].format
    log.handlers[0].addFilter(lambda record: setattr(record, "args", ("***",)) or True)
    with Tracer(path), span("job"):
        log.info("patient %s", "Ada")
    assert said(only_run(path).root) == [("info", "patient ***")]


def test_what_a_handlers_filter_drops_is_dropped(path, log):
    log.handlers = [handler := logging.Handler()]
    handler.emit = handler.format
    handler.addFilter(lambda record: "patient" not in record.msg)
    with Tracer(path), span("job"):
        log.info("patient Ada")
        log.info("done")
    assert said(only_run(path).root) == [("info", "done")]


def test_what_a_filter_keeps_is_kept_though_its_handler_makes_no_text(path, log):
    log.handlers = [handler := logging.handlers.BufferingHandler(10)]
    handler.addFilter(lambda record: "patient" not in record.msg)
    with Tracer(path), span("job"):
        log.info("patient Ada")
        log.info("%d done", 3)
    assert said(only_run(path).root) == [("info", "3 done")]


@pytest.mark.skipif(sys.version_info < (3, 12), reason="a filter can only say yes or no")
def test_a_filters_redacted_copy_takes_the_records_place(path, log):
    log.handlers = [handler := logging.handlers.BufferingHandler(10)]
    handler.addFilter(lambda record: logging.makeLogRecord(vars(record) | {"args": ("***",)}))
    with Tracer(path), span("job"):
        log.info("patient %s", "Ada")
    assert said(only_run(path).root) == [("info", "patient ***")]


def test_a_clients_warning_loses_its_query(path, monkeypatch):
    monkeypatch.setattr(logging.getLogger("urllib3"), "propagate", False)
    with Tracer(path), span("job"):
        logging.getLogger("urllib3.connectionpool").warning("Retrying: %s", "/stock?near=home")
    assert said(only_run(path).root) == [("warning", "Retrying: /stock")]


def test_arguments_that_no_handler_formats_are_not_run(path, log):
    class Lazy:
        rows = None

        def __str__(self):
            pytest.fail("it ran a query")

    log.handlers = []  # pytest has added its own
    with Tracer(path), span("job"):
        log.info("found %s", Lazy())
        log.info("%d items", "no number")
    assert said(only_run(path).root) == [
        ("info", "found <Lazy>"),
        ("info", "%d items ['no number']"),
    ]


def test_a_handler_that_looks_for_the_caller_still_finds_it(path, log):
    class Intercept(logging.Handler):
        def handle(self, record):
            frame = sys._getframe(1)
            while frame.f_code.co_filename == logging.__file__:
                frame = frame.f_back
            callers.append(frame.f_code.co_filename)

    callers, log.handlers = [], [Intercept()]
    with Tracer(path), span("job"):
        log.info("here")
    assert callers == [__file__]


@pytest.mark.parametrize(("option", "kept"), [("content", [("warning", None)]), ("capture", [])])
def test_options_leave_the_text_or_the_record_out(path, log, option, kept):
    with Tracer(path, **{option: False}), span("job"):
        log.warning("private")
    assert [(level, text or None) for level, text in said(only_run(path).root)] == kept


def test_a_level_of_the_programs_own_is_the_standard_one_below_it(path, log):
    with Tracer(path), span("job"):
        log.log(35, "odd")
        log.log(99, "on fire")
    assert said(only_run(path).root) == [("warning", "odd"), ("critical", "on fire")]
