"""Designs a picture's lens under each kind of optics, and prints what a wall would show."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from timing import run_measured

SCREEN = {"center": [50, 250, 200], "normal": [0, -1, 0], "up": [0, 0, 1], "size": 130}
# Each set-up changes these keys of what `init caustic` writes.
SETUPS: dict[str, dict[str, Any]] = {
    "parallel light": {},
    "a round lens": {"mesh.grid.outline": "disc"},
    "a point lamp": {
        "losses.0.light": {"position": [50, 50, -300]},
        "losses.0.thickness": 20,
        "losses.0.size": 200,
        "export.solid": {},
    },
    "a beam at 30°": {
        "losses.0.light": {"direction": [0.5, 0, 0.866]},
        "losses.0.thickness": 20,
        "losses.0.center": [250, 50],
        "export.solid": {},
    },
    "a mirror at 45°": {
        "losses.0.surface": "mirror",
        "losses.0.light": {"direction": [0, 1, -1]},
        "losses.0.distance": None,
        "losses.0.screen": SCREEN,
    },
    "the sun": {"losses.0.light": {"angle": 0.53}},
    "a 3 mm cutter": {"losses.1": {"type": "tool_radius", "min": 3}},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the bumpfit to time")
    parser.add_argument("picture", type=Path, help="a square one")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "lens.json"
        init = [arguments.program, "init", "caustic", arguments.picture]
        config.write_bytes(subprocess.run(init, check=True, capture_output=True).stdout)
        print("| set-up | wall error | wall leak | efficiency | seconds | MB |")
        for name, keys in SETUPS.items():
            changes = {"losses.0.distance": 350, "losses.0.ior": 1.5} | keys
            options = [f"--set={key}={json.dumps(value)}" for key, value in changes.items()]
            report, megabytes = run_measured(
                arguments.program, "optimize", config, *options, "--device", "cpu", "-o", folder
            )
            loss = report["losses"][0]
            scores = [f"{loss[key]:.4f}" for key in ("wall_error", "wall_leak", "efficiency")]
            costs = [f"{report['seconds']['total']:.0f}", f"{megabytes:.0f}"]
            print("|", " | ".join([name, *scores, *costs]), "|", flush=True)


if __name__ == "__main__":
    main()
