"""Times `bumpfit apply` on a large OBJ and on one a tenth of its size."""

import argparse
import json
import tempfile
from pathlib import Path

from timing import run_measured

SIDES = (648, 2048)
ROUNDS = 3


def apply(program: Path, mesh: object, out: Path) -> tuple[float, float]:
    """The least seconds from start to exit, and the peak memory in MB."""
    config = out.with_suffix(".json")
    bump = {"center": [50, 50], "amplitude": 3, "radius": 30}
    config.write_text(json.dumps({"mesh": mesh, "bumps": [bump]}))
    runs = [run_measured(program, "apply", config, "-o", out) for _ in range(ROUNDS)]
    return min((report["seconds"]["total"], peak) for report, peak in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the bumpfit to time")
    program = parser.parse_args().program
    print("| vertices | file, MB | load, MB/s | job without it, MB/s | both, seconds | peak, MB |")
    print("|---" * 6 + "|")
    for side in SIDES:
        with tempfile.TemporaryDirectory() as name:
            made, copied = Path(name, "made"), Path(name, "copied")
            # A grid is not loaded, so the two jobs differ by the load.
            rest, _ = apply(program, {"grid": {"size": 100, "vertices": [side, side]}}, made)
            both, peak = apply(program, {"file": "made/surface.obj"}, copied)
            size = (made / "surface.obj").stat().st_size / 1e6
        rates = f"{size / (both - rest):.0f} | {size / rest:.0f}"
        print(f"| {side**2:,} | {size:.0f} | {rates} | {both:.2f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
