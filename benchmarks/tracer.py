"""What the tracer costs beside its peers, on the workloads of `tracer_workloads.py`.

It runs the harness in `../shared/bench/tracer` and takes that one's options. Use a Python that has
tracetui and the peers: `python benchmarks/tracer.py --tracers langsmith,tracetui`.
"""

import importlib
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).resolve().parent
HARNESS = HERE.parents[1] / "shared" / "bench" / "tracer"
# Not imported from there: the workers would inherit this process's peak memory.
WORKLOADS = ["pydantic_state", "documents", "templates", "not_english", "chat"]


def main():
    if not HARNESS.is_dir():
        print(f"skipped: no harness at {HARNESS}")
        return
    with TemporaryDirectory() as folder:
        shutil.copytree(HARNESS, folder, dirs_exist_ok=True)
        shutil.copy(HERE / "tracer_workloads.py", Path(folder, "workloads.py"))
        sys.path.insert(0, folder)
        cost = importlib.import_module("cost")
        cost.WORKLOADS = WORKLOADS
        cost.main()


if __name__ == "__main__":
    main()
