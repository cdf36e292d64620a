"""Times bumpfit's step beside Dr.Jit's in one run, and measures a large job's memory."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import peer_drjit
from timing import require_same_loss, run_json, spread
from workloads import Workload, make_workload, write_config

ROUNDS = 5


def milliseconds(step: Callable[[], float]) -> float:
    start = time.perf_counter()
    step()
    return 1e3 * (time.perf_counter() - start)


def compare(program: Path, name: str, workload: Workload, folder: Path) -> None:
    bench = (program, "bench", write_config(workload, folder), "--device", "cpu")
    our_error = run_json(*bench)["loss"] * workload.target.var()
    steps = {form: peer_drjit.make_step(workload, form) for form in peer_drjit.FORMS}
    for form, step in steps.items():
        require_same_loss(form, our_error, step())
        step()  # the second step compiles kernels of its own

    ours: list[float] = []
    theirs: dict[str, list[float]] = {form: [] for form in steps}
    for _ in range(ROUNDS):  # taking turns evens out a noisy machine
        ours.append(run_json(*bench)["milliseconds"]["step"]["median"])
        for form, step in steps.items():
            theirs[form].append(statistics.median(milliseconds(step) for _ in range(3)))
    ratio = min(map(statistics.median, theirs.values())) / statistics.median(ours)
    cells = [name, f"{our_error:.6g}", spread(ours), *map(spread, theirs.values()), f"{ratio:.0f}"]
    print("|", " | ".join(cells), "|", flush=True)


def measure_large(program: Path, folder: Path) -> None:
    config = write_config(make_workload(1024, 4096), folder)
    step = run_json(program, "bench", config, "--device", "cpu")["milliseconds"]["step"]["median"]
    peak = folder / "peak"
    whole_job = (program, "optimize", config, "--device", "cpu", "--steps", "100", "-o", folder)
    run_json("/usr/bin/time", "--format=%M", f"--output={peak}", *whole_job)
    megabytes = int(peak.read_text()) * 1024 / 1e6
    print(f"\n1024² × 4,096: {step:.4g} ms a step; a whole job peaks at {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the bumpfit to time")
    program = parser.parse_args().program
    forms = " | ".join(f"{peer_drjit.NAME} {form}, ms" for form in peer_drjit.FORMS)
    print(f"| workload | MSE | bumpfit, ms | {forms} | times faster |")
    print("|---" * (4 + len(peer_drjit.FORMS)) + "|")
    with tempfile.TemporaryDirectory() as name:
        compare(program, "seed", make_workload(512, 64), Path(name))
        compare(program, "seed, scattered", make_workload(512, 64, scattered=True), Path(name))
        measure_large(program, Path(name))


if __name__ == "__main__":
    main()
