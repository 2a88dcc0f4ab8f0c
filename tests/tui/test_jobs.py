import itertools
import time

from support.explorer import explorer
from support.logs import span, write

from tracetui.tui.state import jobs


async def test_a_job_stands_back_until_a_slow_keys_frame_is_drawn(path, monkeypatch):
    monkeypatch.setattr(jobs, "_SLOWEST_KEY", 600)
    steps, steps_meanwhile = [], []

    def slow_action():
        before = len(steps)
        time.sleep(0.1)
        steps_meanwhile.append(len(steps) - before)

    async with explorer(write(path, span("a"))) as viewer:
        monkeypatch.setattr(viewer.app.explorer, "action_fill", slow_action)
        job = jobs.Job(steps.append(time.sleep(0.001)) or 0.0 for _ in itertools.count())
        await viewer.press("z")
        so_far = len(steps)
        await viewer.until(lambda: len(steps) > so_far + 1)
        job.cancel()
    assert steps_meanwhile in ([0], [1])
