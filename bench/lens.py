"""Designs one lens in bumpfit and in Mitsuba 3, and scores every export with `bumpfit verify`."""

import argparse
import json
import os
import tempfile
from pathlib import Path

import lens_mitsuba
import numpy as np
from lens_mitsuba import VERTICES, Array
from PIL import Image
from timing import run_json

WIDTH, DISTANCE, IOR, PIXELS = 100, 350, 1.5, 128
OUR_STEPS = (50, 100, 200, 600)
SCORES = ("wall_error", "relative_error", "efficiency")


def read_target(picture: Path) -> Array:
    stored = np.asarray(Image.open(picture).convert("L")) / 255
    if stored.shape[0] != stored.shape[1]:
        raise SystemExit(f"{picture}: the benchmark needs a square picture")
    light = np.where(stored <= 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)
    small = Image.fromarray(light.astype(np.float32)).resize((PIXELS, PIXELS), Image.Resampling.BOX)
    return np.asarray(small, np.float64)


def write_surface(heights: Array, file: Path) -> None:
    x, y = np.meshgrid(np.linspace(0, WIDTH, VERTICES), np.linspace(0, WIDTH, VERTICES))
    a = np.arange(VERTICES**2).reshape(VERTICES, -1)[:-1, :-1].ravel() + 1
    faces = np.column_stack([a, a + 1, a + VERTICES + 1, a, a + VERTICES + 1, a + VERTICES])
    with file.open("w") as out:
        np.savetxt(out, np.column_stack([x.ravel(), y.ravel(), heights]), fmt="v %.9g %.9g %.9g")
        np.savetxt(out, faces.reshape(-1, 3), fmt="f %d %d %d")


def seconds_of_children() -> float:
    return os.times().children_user + os.times().children_system


def compare(program: Path, picture: Path, rate: float, folder: Path) -> None:
    config, surface = folder / "lens.json", folder / "surface.obj"
    loss = {"type": "caustic", "target": str(picture.resolve()), "distance": DISTANCE, "ior": IOR}
    job = {
        "mesh": {"grid": {"size": [WIDTH, WIDTH], "vertices": [VERTICES, VERTICES]}},
        "grow": {"count": 4000, "shape": "elliptical"},
        "losses": [loss | {"resolution": PIXELS}],
    }
    config.write_text(json.dumps(job))

    def show(name: str, steps: int, seconds: float) -> None:
        scores = run_json(program, "verify", config, str(surface))["losses"][0]
        figures = " | ".join(f"{scores[key]:.4f}" for key in SCORES)
        print(f"| {name} | {steps} | {seconds:.1f} | {figures} |", flush=True)

    print("| program | steps | processor seconds | wall error | relative error | efficiency |")
    for steps in OUR_STEPS:
        options = ("--steps", str(steps), "--device", "cpu", "-o", str(folder))
        before = seconds_of_children()
        run_json(program, "optimize", config, *options)
        show("bumpfit", steps, seconds_of_children() - before)
    course = lens_mitsuba.design(
        read_target(picture), 2 * DISTANCE / WIDTH, IOR, rate, str(folder / "plate.ply")
    )
    for steps, seconds, own, heights in course:
        write_surface(WIDTH / 2 * heights, surface)
        show(f"{lens_mitsuba.NAME} ({own:.3f} in its own render)", steps, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the bumpfit to time")
    parser.add_argument("picture", type=Path, help="a square one")
    parser.add_argument("--rate", type=float, default=3e-5, help="Mitsuba's first learning rate")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(arguments.program, arguments.picture, arguments.rate, Path(folder))


if __name__ == "__main__":
    main()
