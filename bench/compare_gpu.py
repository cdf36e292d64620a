"""Times bumpfit's step on a GPU beside PyTorch's and JAX's, where those are installed."""

import argparse
import importlib
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import require_same_loss, run_json, spread
from workloads import Workload, make_workload, write_config

PEERS = ("peer_torch", "peer_jax")
ROUNDS = 5
SECONDS_PER_ROUND = 0.2


def time_steps(step: Callable[[], Any], count: int) -> float:
    """Milliseconds a step. Only the last error is read, so that the steps queue up as ours do."""
    start = time.perf_counter()
    errors = [step() for _ in range(count)]
    float(errors[-1])
    return 1e3 * (time.perf_counter() - start) / count


def time_peer(module: str, workload: Workload, on_gpu: bool, our_error: float) -> tuple[str, float]:
    """A cell of the table, and the median, which is infinite if the peer cannot run."""
    pairs_at_once = 2**28 if on_gpu else 2**24
    chunk = min(len(workload.target), pairs_at_once // len(workload.amplitudes))
    try:
        peer = importlib.import_module(module)
        step = peer.make_step(workload, on_gpu, chunk)
        require_same_loss(peer.NAME, our_error, float(step()))
        count = max(1, int(1e3 * SECONDS_PER_ROUND / time_steps(step, 3)))
        times = [time_steps(step, count) for _ in range(ROUNDS)]
    except (ImportError, RuntimeError, AssertionError) as error:
        return f"cannot run: {str(error).splitlines()[0][:80]}", float("inf")
    return f"{peer.NAME}: {spread(times)}", statistics.median(times)


def compare(program: Path, device: str, name: str, workload: Workload, folder: Path) -> None:
    report = run_json(program, "bench", write_config(workload, folder), "--device", device)
    ours = {part: timing["median"] for part, timing in report["milliseconds"].items()}
    print(f"{name} on {report['hardware']}, in ms")
    print("  bumpfit:", ", ".join(f"{part} {median:.4g}" for part, median in ours.items()))
    fastest = float("inf")
    for module in PEERS:
        error = report["loss"] * workload.target.var()
        cell, median = time_peer(module, workload, device == "cuda", error)
        print(f"  {cell}")
        fastest = min(fastest, median)
    if fastest < float("inf"):
        print(f"  {fastest / ours['step']:.3g} times the faster peer")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the bumpfit to time")
    parser.add_argument("--device", default="cuda", help="any other runs a small job, on the CPU")
    arguments = parser.parse_args()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    sizes = [(512, 64), (1024, 4096)] if arguments.device == "cuda" else [(128, 64)]
    with tempfile.TemporaryDirectory() as folder:
        for side, bumps in sizes:
            workload = make_workload(side, bumps)
            name = f"{side}² × {bumps}"
            compare(arguments.program, arguments.device, name, workload, Path(folder))


if __name__ == "__main__":
    main()
