"""Times `init measure` and `optimize` on made-up scans of 250 and of 2,500 lenslets."""

import argparse
import csv
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from timing import run_json, show

Array = NDArray[np.float64]
PITCH = 32  # samples
ARRAYS = [(25, 10), (50, 50)]


def make_scan(columns: int, rows: int) -> tuple[Array, Array]:
    """A tilted, noisy scan of a gapless square array, and each lenslet's radius and conic."""
    rng = np.random.default_rng(1)
    truth = rng.normal([40, -0.8], [0.5, 0.05], (rows, columns, 2))
    x, y = np.meshgrid(np.arange(columns * PITCH), np.arange(rows * PITCH))
    heights = np.full(x.shape, -np.inf)
    for right in (0, 1):
        for up in (0, 1):
            i = (x // (PITCH // 2) + 2 * right - 1).clip(0, 2 * columns - 1) // 2
            j = (y // (PITCH // 2) + 2 * up - 1).clip(0, 2 * rows - 1) // 2
            radius, conic = np.moveaxis(truth[j, i], 2, 0)
            squared = (x - (i + 0.5) * PITCH) ** 2 + (y - (j + 0.5) * PITCH) ** 2
            root = np.sqrt(1 - (1 + conic) * squared / radius**2)
            heights = np.maximum(heights, -squared / (radius * (1 + root)))
    heights += 0.01 * x - 0.02 * y + rng.normal(0, 0.005, x.shape)
    return heights[::-1], truth


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(program: Path, columns: int, rows: int, folder: Path) -> None:
    heights, truth = make_scan(columns, rows)
    scan, config = folder / "scan.npy", folder / "scan.json"
    np.save(scan, heights)
    start, used = time.perf_counter(), processor_seconds()
    init: list[str | Path] = [program, "init", "measure", scan, f"--size={heights.shape[1] - 1}"]
    config.write_bytes(subprocess.run(init, check=True, capture_output=True).stdout)
    run_json(program, "optimize", config, "-o", folder / "out", "--device", "cpu")
    seconds, used = time.perf_counter() - start, processor_seconds() - used
    with (folder / "out/bumps.csv").open() as table:
        keys = ("x", "y", "radius_of_curvature", "conic")
        found = np.array([[float(row[key]) for key in keys] for row in csv.DictReader(table)])
    i, j = (found[:, :2] // PITCH).astype(int).T
    errors = np.median(abs(found[:, 2:] - truth[j, i]), axis=0)
    show(
        f"{len(found)} of {columns * rows}",
        f"{seconds:.2f}",
        f"{1000 * seconds / len(found):.2f}",
        f"{1000 * used / len(found):.2f}",
        f"{errors[0] / truth[..., 0].mean():.3%}",
        f"{errors[1]:.4f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the bumpfit to time")
    program = parser.parse_args().program
    show("lenslets", "seconds", "ms each", "processor ms each", "radius's error", "conic's error")
    show(*["---"] * 6)
    for columns, rows in ARRAYS:
        with tempfile.TemporaryDirectory() as folder:
            measure(program, columns, rows, Path(folder))


if __name__ == "__main__":
    main()
