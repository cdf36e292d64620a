"""Times steps on one thread, beside a busy process and without AVX-512, and a small job's start."""

import argparse
import contextlib
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from peers import seconds_of
from timing import run_json, show, spread
from workloads import WORKLOADS, write_config

ROUNDS = 5
WITHOUT_AVX512 = """
#include <hwy/targets.h>
// Highway gives better instruction sets lower bits.
[[gnu::constructor]] static void disable() { hwy::DisableTargets(HWY_AVX2 - 1); }
"""


@contextlib.contextmanager
def busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def step(*command: str | Path) -> float:
    return float(run_json(*command)["milliseconds"]["step"]["median"])


def compare(program: Path, name: str, preload: Path, folder: Path) -> None:
    bench = (program, "bench", write_config(WORKLOADS[name], folder), "--device", "cpu")
    rounds = []
    for _ in range(ROUNDS):
        times = [step(*bench), step(*bench, "--threads", "1")]
        with busy_process():
            times.append(step(*bench))
        rounds.append([*times, step("env", f"LD_PRELOAD={preload}", *bench)])
    usual, *others = zip(*rounds, strict=True)
    ratios = [[a / b for a, b in zip(times, usual, strict=True)] for times in others]
    show(name, f"{statistics.median(usual):.3g}", *map(spread, ratios))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the bumpfit to time")
    program = parser.parse_args().program
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        preload = folder / "without_avx512.so"
        compiler = ["g++", "-shared", "-fPIC", "-xc++", "-", "-lhwy", "-o", str(preload)]
        subprocess.run(compiler, input=WITHOUT_AVX512, text=True, check=True)
        show("workload", "ms a step", "times that: one thread", "a busy neighbour", "AVX2")
        show(*["---"] * 5)
        for workload in ("seed", "scattered", "max", "large"):
            compare(program, workload, preload, folder)
        tiny = (program, "bench", write_config(WORKLOADS["tiny"], folder), "--steps", "1")
        times = [1e3 * seconds_of(lambda: run_json(*tiny)) for _ in range(4 * ROUNDS)]
        print(f"\nA small job starts, takes a step and exits in {spread(times)} ms.")


if __name__ == "__main__":
    main()
