"""Grows elliptical bumps on height maps, and sets the result beside the best DCT of that size.

The RMSE is measured from the exported OBJ. Needs NumPy and Pillow.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from timing import run_json, show
from workloads import Array

NUMBERS_PER_BUMP = 6


def read_heights(file: Path) -> Array:
    if file.suffix == ".npy":
        return np.array(np.load(file), float)
    if file.suffix in (".png", ".tif"):
        return np.array(Image.open(file), float)
    table = np.genfromtxt(file, delimiter="," if file.suffix == ".csv" else None)
    return table[1:] if np.isnan(table[0]).all() else table


def dct_matrix(size: int) -> Array:
    k = np.arange(size)
    rows = np.cos(np.pi * k[:, None] * (k + 0.5) / size)
    return np.array(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def dct_rmse(heights: Array, terms: int) -> float:
    """The error that the largest terms leave. Their positions are not counted as stored."""
    spectrum = dct_matrix(heights.shape[0]) @ heights @ dct_matrix(heights.shape[1]).T
    return float(np.sqrt(np.sort(spectrum.ravel() ** 2)[:-terms].sum() / heights.size))


def fit(program: Path, heights: Array, count: int, seed: int) -> tuple[float, float]:
    """The export's RMSE, and the seconds from start to exit."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "target.npy", heights)
        config = {
            "grow": {"count": count, "shape": "elliptical"},
            "losses": [{"type": "height", "target": "target.npy"}],
            "optimizer": {"seed": seed},
        }
        (folder / "fit.json").write_text(json.dumps(config))
        report = run_json(program, "optimize", folder / "fit.json", "-o", folder)
        lines = (folder / "surface.obj").read_text().splitlines()
    exported = np.array([line.split()[3] for line in lines if line.startswith("v ")], float)
    error = exported - heights[::-1].ravel()
    return float(np.sqrt(np.mean(error**2))), report["seconds"]["total"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the bumpfit to run")
    parser.add_argument("jobs", nargs="+", metavar="FILE:COUNT", help="a height map without holes")
    parser.add_argument("--seeds", type=int, default=1, help="also give the range over this many")
    arguments = parser.parse_args()
    print("| terrain | samples | bumps | RMSE | over seeds | best DCT terms | seconds |")
    print("|---" * 7 + "|")
    for job in arguments.jobs:
        file, _, count = job.rpartition(":")
        heights = read_heights(Path(file))
        runs = [fit(arguments.program, heights, int(count), s) for s in range(arguments.seeds)]
        errors, seconds = zip(*runs, strict=True)
        cells = [
            Path(file).name,
            f"{heights.shape[1]} × {heights.shape[0]}",
            count,
            f"{errors[0]:.4g}",
            f"{min(errors):.4g} to {max(errors):.4g}",
            f"{dct_rmse(heights, NUMBERS_PER_BUMP * int(count)):.4g}",
            f"{np.median(seconds):.1f}",
        ]
        show(*cells)


if __name__ == "__main__":
    main()
