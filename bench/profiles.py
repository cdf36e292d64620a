"""Times fits of a height map with users' own profiles, in turns with the built-in Gaussian."""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from timing import run_json, show

ROUNDS = 3
FORMULAS = [
    ("exp(-rho^2/2)", 5.3),
    ("exp(-rho)", 14),
    ("1/cosh(rho)", 15),
    ("(1+rho^2)^-2", 32),
    ("exp(-rho^4)", 2),
    ("(1-rho^2)^3", 1),
    ("exp(-rho)", 5),
    ("1/(1+rho^2)", 20),
    ("cos(3*rho)*exp(-rho)", 14),
    ("sin(pi*rho)/(pi*rho)", 6),
]
PROFILES: list[Any] = [
    "gaussian",
    "wendland",
    {"table": [1, 0.7, 0.2, 0]},
    *({"expression": formula, "reach": reach} for formula, reach in FORMULAS),
]


def fit(program: Path, heights: Path, profile: Any) -> tuple[float, float]:
    """The seconds from start to exit, and the RMSE."""
    config = {
        "field": {"profile": profile},
        "grow": {"count": 1000, "shape": "elliptical"},
        "losses": [{"type": "height", "target": str(heights.resolve())}],
        "optimizer": {"steps": 400},
    }
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "fit.json"
        file.write_text(json.dumps(config))
        start = time.perf_counter()
        report = run_json(program, "optimize", file, "-o", Path(folder) / "out", "--device", "cpu")
        return time.perf_counter() - start, report["losses"][0]["rmse"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the bumpfit to time")
    parser.add_argument("heights", type=Path, help="the height map to grow 1,000 bumps on")
    arguments = parser.parse_args()
    rounds = [
        [fit(arguments.program, arguments.heights, p) for p in PROFILES] for _ in range(ROUNDS)
    ]
    runs = list(zip(*rounds, strict=True))
    medians = [statistics.median(seconds for seconds, _ in own) for own in runs]
    show("profile", "seconds", "times the Gaussian's", "RMSE")
    show(*["---"] * 4)
    for profile, own, median in zip(PROFILES, runs, medians, strict=True):
        show(json.dumps(profile), f"{median:.2f}", f"{median / medians[0]:.1f}", f"{own[0][1]:.4g}")


if __name__ == "__main__":
    main()
