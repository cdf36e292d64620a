"""Runs each form of each peer in a process of its own, which gives it its own peak memory."""

import importlib
import multiprocessing
import os
import re
import time
from collections.abc import Callable
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from workloads import Workload

FORMS = {
    "drjit": ("scatter_reduce", "block_reduce", "loop"),
    "jax": ("all pairs", "separable"),
    "torch": ("compiled",),
}
SECONDS_PER_ROUND = 0.2


def seconds_of(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def serve(pipe: Connection, library: str, form: str, workload: Workload, on_gpu: bool) -> None:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

    def seconds_per_step(count: int) -> float:
        """Only the last error is read, so that the steps queue up as ours do."""
        return seconds_of(lambda: float([step() for _ in range(count)].pop())) / count

    try:
        module = importlib.import_module(f"peer_{library}")
        step = module.make_step(workload, form, on_gpu)
        first_error = float(step())
        seconds_per_step(1)  # the second step may compile kernels of its own
        count = max(1, int(SECONDS_PER_ROUND / seconds_per_step(1)))
    except (ImportError, RuntimeError, AssertionError) as error:
        pipe.send(str(error).splitlines()[0][:80])
        return
    pipe.send((f"{module.NAME}, {form}", first_error))
    while pipe.recv():
        pipe.send(1e3 * seconds_per_step(count))
    # Unlike getrusage, this leaves out the parent's memory.
    kibibytes = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    pipe.send(int(kibibytes[0]) * 1024 / 1e6 if kibibytes else float("nan"))


class Peer:
    """Raises RuntimeError, with the reason, if it cannot run the workload."""

    def __init__(self, library: str, form: str, workload: Workload, on_gpu: bool) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        # A copy of the workload travels without its cached arrays.
        arguments = (far_end, library, form, replace(workload), on_gpu)
        context.Process(target=serve, args=arguments, daemon=True).start()
        far_end.close()
        try:
            answer = self.pipe.recv()
        except EOFError:
            answer = "its process died"
        if isinstance(answer, str):
            raise RuntimeError(answer)
        self.name, self.first_error = answer

    def time_step(self) -> float:
        """In milliseconds."""
        self.pipe.send(True)
        return float(self.pipe.recv())

    def finish(self) -> float:
        """Ends the process, and gives its peak memory in MB."""
        self.pipe.send(False)
        return float(self.pipe.recv())


def start_peers(workload: Workload, on_gpu: bool) -> tuple[list[Peer], list[tuple[str, str]]]:
    """Those that can run the workload, and the names of the others with their reasons."""
    peers, refusals = [], []
    for library, forms in FORMS.items():
        for form in forms:
            try:
                peers.append(Peer(library, form, workload, on_gpu))
            except RuntimeError as error:
                refusals.append((f"{library}, {form}", str(error)))
    return peers, refusals
