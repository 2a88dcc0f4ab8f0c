"""Streamed text reaches the log although no further event comes, by the one watching thread."""

import threading
import time

from langchain_core.language_models import FakeListChatModel
from support.system import windows_lacks
from support.tracing import only_run, python

from tracetui import Tracer


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_the_last_words_of_a_stalled_stream_are_written(path, tracing):
    text, threads = "I will now refund it, ", threading.enumerate()
    stream = FakeListChatModel(responses=[text + "but"]).stream("Refund me.", tracing)
    for _ in text:
        next(stream)
    assert soon(lambda: only_run(path).root.streamed == text)
    assert threading.enumerate() == threads
    stream.close()


def test_without_content_a_stream_still_shows_that_it_is_alive(path):
    config = {"callbacks": [Tracer(path, content=False)]}
    stream = FakeListChatModel(responses=["private"]).stream("Go on.", config)
    next(stream)
    first = only_run(path).root.last_heard
    time.sleep(1.05)
    next(stream)
    call = only_run(path).root
    assert (call.last_heard - first > 1_000_000, call.streamed) == (True, "")
    stream.close()


@windows_lacks("fork")
def test_the_thread_takes_no_signal_and_is_not_there_at_a_fork(path):
    program = python(
        """
        import os, signal, sys, time, warnings
        from langchain_core.language_models import FakeListChatModel
        from tracetui import Tracer

        warnings.simplefilter("error", DeprecationWarning)
        Tracer(sys.argv[1]).install()
        stream = FakeListChatModel(responses=["abc"]).stream("?")
        next(stream)
        for _ in range(20):
            os.waitpid(os.fork() or os._exit(0), 0)
        time.sleep(0.2)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.kill(os.getpid(), signal.SIGUSR1)
        time.sleep(0.2)
        print(signal.sigwait([signal.SIGUSR1]).name)
        """,
        path,
    )
    assert program.communicate() == ("SIGUSR1\n", "")
