"""Times jobs that should be linear in a mesh's size, each on a large mesh and on a small one."""

import argparse
import json
import math
import tempfile
import time
from pathlib import Path

from timing import run_measured, show

SIDES = (648, 2048)
CHECKED_SIDES = (257, 513, 1025)
CAN_SIDES = (1024, 4096, 16384)
CAN_ROWS = 36
ROUNDS = 3


def fastest(*command: str | Path) -> tuple[float, float]:
    """The least seconds from start to exit, and the peak memory in MB."""
    runs = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        peak = run_measured(*command)[1]
        runs.append((time.perf_counter() - start, peak))
    return min(runs)


def apply(program: Path, mesh: object, out: Path, **keys: object) -> tuple[float, float]:
    config = out.with_suffix(".json")
    bump = {"center": [50, 50], "amplitude": 3, "radius": 30}
    config.write_text(json.dumps({"mesh": mesh, "bumps": [bump]} | keys))
    return fastest(program, "apply", config, "-o", out)


def can(sides: int) -> str:
    """A cylinder as CAD programs write it, with a fan of triangles at each end, as an OBJ."""
    angles = [2 * math.pi * k / sides for k in range(sides)]
    lines = ["v 0 0 0", "v 0 0 90"]
    for row in range(CAN_ROWS + 1):
        lines += [f"v {40 * math.cos(a)} {40 * math.sin(a)} {90 * row / CAN_ROWS}" for a in angles]
    top = CAN_ROWS * sides
    for k in range(sides):
        a, b = 3 + k, 3 + (k + 1) % sides
        lines += [f"f 1 {b} {a}", f"f 2 {top + a} {top + b}"]
        lines += [
            f"f {a + n} {b + n} {b + n + sides} {a + n + sides}" for n in range(0, top, sides)
        ]
    return "\n".join(lines)


def time_wrap(program: Path) -> None:
    print("| a can's vertices | wrapped, seconds | unwrapped |\n|---|---|---|")
    dent = {"center": [0, 36], "amplitude": -2, "radius": 4}
    job = {"bumps": [dent], "export": {"solid": {"thickness": 5}}}
    for sides in CAN_SIDES:
        with tempfile.TemporaryDirectory() as name:
            Path(name, "can.obj").write_text(can(sides))
            seconds = [
                apply(program, {"file": "can.obj", "up": "z"} | keys, Path(name, "o"), **job)[0]
                for keys in ({"wrap": "cylinder"}, {})
            ]
        show(f"{sides * (CAN_ROWS + 1) + 2:,}", *(f"{s:.2f}" for s in seconds))


def time_cutter(program: Path) -> None:
    print("| vertices | verify with tool_radius, seconds | with slope |\n|---|---|---|")
    bumps = [{"center": [10 * k, 37 * k % 100], "amplitude": -3, "radius": 8} for k in range(11)]
    for side in CHECKED_SIDES:
        with tempfile.TemporaryDirectory() as name:
            out = Path(name, "o")
            apply(program, {"grid": {"size": 100, "vertices": [side, side]}}, out, bumps=bumps)
            verify: list[str | Path] = ["verify", out.with_suffix(".json"), out / "surface.obj"]
            seconds = [
                fastest(program, *verify, f"--set=losses={json.dumps([limit])}")[0]
                for limit in ({"type": "tool_radius", "min": 3}, {"type": "slope", "max": 80})
            ]
        show(f"{side**2:,}", *(f"{s:.2f}" for s in seconds))


def time_load(program: Path) -> None:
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


def main() -> None:
    jobs = {"load": time_load, "wrap": time_wrap, "cutter": time_cutter}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the bumpfit to time")
    parser.add_argument("job", nargs="?", choices=jobs, default="load")
    arguments = parser.parse_args()
    jobs[arguments.job](arguments.program)


if __name__ == "__main__":
    main()
