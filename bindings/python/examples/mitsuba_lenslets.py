"""Finds the centers of 60 lenslets on a glass plate from the light that they throw on a screen.

Mitsuba 3 renders and differentiates the image; bumpfit turns the centers into the plate's heights.
To use bumpfit in a script of your own, take the three lines that are marked (1), (2) and (3).
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import bumpfit.drjit  # (1)
import drjit as dr
import mitsuba as mi
import numpy as np
from drjit.opt import Adam
from numpy.typing import NDArray

Array = NDArray[np.float64]
Heights = Callable[[Any], Any]  # It maps the centers, a Point2f, to the vertices' heights, a Float.

# Lengths are in half widths of the plate, and the screen is 1 away from it.
LENSLETS = 60
RADIUS = 0.1
AMPLITUDE = 0.004  # The focus lies behind the screen, so a start spot overlaps its true spot.
SIDE = 129  # With this many vertices to a side, a lenslet is 13 cells across.
PIXELS = 128  # A lenslet is 13 pixels across, which resolves its spot.
SAMPLES, TARGET_SAMPLES = 8, 256  # Rays to a pixel: steps average their noise, the target cannot.
STEPS = 50  # The errors reach the floor that the noise sets within this many steps.
FIRST_RATE = RADIUS / 15  # Adam covers the start's error in about five steps of this length.
LAST_RATE = RADIUS / 300  # The last steps are short, so that noise hardly moves the centers.


class Result(NamedTuple):
    start_errors: Array  # Each center's distance from the truth is given in radii.
    final_errors: Array
    losses: list[float]  # Each step has its loss before the update, and its wall time.
    seconds: list[float]


def profile(rho: Array) -> Array:
    """The shape of a lenslet at `rho` radii from its center. Any NumPy function will do."""
    return (1 - rho**2) ** 2


def bumpfit_heights(points: Array) -> Heights:
    device = "cuda" if mi.variant().startswith("cuda") else "cpu"
    field = bumpfit.Field(points, profile=profile, reach=1.0, device=device)  # (2)
    return lambda centers: bumpfit.drjit.heights(field, centers, AMPLITUDE, RADIUS)  # (3)


def scatter_centers(random: np.random.Generator) -> Array:
    """Lenslets may overlap, but stay too far apart for one to be taken for its neighbor."""
    centers = np.empty((0, 2))
    while len(centers) < LENSLETS:
        center = random.uniform(-1 + 1.5 * RADIUS, 1 - 1.5 * RADIUS, 2)
        if np.all(np.linalg.norm(centers - center, axis=1) > 1.5 * RADIUS):
            centers = np.vstack([centers, center])
    return centers


def make_points() -> Array:
    """The plate's vertices, with x varying fastest."""
    return np.stack(np.meshgrid(*2 * [np.linspace(-1, 1, SIDE)]), axis=-1).reshape(-1, 2)


def make_scene(points: Array) -> Any:
    """Parallel light starts inside the glass, as the flat underside would not bend it."""
    a = np.arange(SIDE**2, dtype=np.uint32).reshape(SIDE, SIDE)[:-1, :-1].ravel()
    glass = mi.Properties()
    glass["bsdf"] = mi.load_dict({"type": "dielectric", "int_ior": 1.5, "ext_ior": 1.0})
    plate = mi.Mesh("plate", SIDE**2, 2 * len(a), glass, has_vertex_normals=True)
    buffers = mi.traverse(plate)
    buffers["vertex_positions"] = np.pad(points, [(0, 0), (0, 1)]).ravel()
    buffers["faces"] = np.column_stack([a, a + 1, a + SIDE + 1, a, a + SIDE + 1, a + SIDE]).ravel()
    buffers.update()
    place = mi.ScalarTransform4f
    below, above = place().translate([0, 0, -0.5]), place().translate([0, 0, 1])
    view = place().look_at([0, 0, 0.5], [0, 0, 1], [0, 1, 0])
    film = {"type": "hdrfilm", "width": PIXELS, "height": PIXELS, "pixel_format": "luminance"}
    fov = float(2 * np.degrees(np.arctan(2)))
    scene = {
        "type": "scene",
        "integrator": {"type": "ptracer", "max_depth": 3, "hide_emitters": True},
        "light": {"type": "rectangle", "to_world": below, "emitter": {"type": "directionalarea"}},
        "plate": plate,
        "screen": {"type": "rectangle", "to_world": above.rotate([1, 0, 0], 180)},
        "sensor": {"type": "perspective", "fov": fov, "to_world": view, "film": film},
    }
    return mi.load_dict(scene)


def recover(
    seed: int = 0,
    steps: int = STEPS,
    variant: str = "llvm_ad_mono",
    output: Path | None = None,
    make_heights: Callable[[Array], Heights] = bumpfit_heights,
) -> Result:
    """Renders a target, moves every center by a third of a radius, and lets Adam move it back."""
    mi.set_variant(variant)
    random = np.random.default_rng(seed)
    truth = scatter_centers(random)
    angles = random.uniform(0, 2 * np.pi, LENSLETS)
    start = truth + RADIUS / 3 * np.column_stack([np.cos(angles), np.sin(angles)])
    points = make_points()
    heights, scene = make_heights(points), make_scene(points)
    buffers, flat = mi.traverse(scene), mi.Point2f(points.T)

    def render(centers: Any, samples: int, noise_seed: int) -> Any:
        buffers["plate.vertex_positions"] = dr.ravel(mi.Point3f(flat.x, flat.y, heights(centers)))
        buffers.update()
        return mi.render(scene, buffers, spp=samples, seed=mi.UInt32(noise_seed))

    # No step shares the target's noise. Images are measured in the target's mean brightness.
    target = render(mi.Point2f(truth.T), TARGET_SAMPLES, noise_seed=0)
    unit = float(np.mean(target.numpy()))
    adam = Adam(lr=FIRST_RATE, params={"centers": mi.Point2f(start.T)})
    losses, seconds = [], []
    for step, rate in enumerate(np.geomspace(FIRST_RATE, LAST_RATE, steps)):
        began = time.perf_counter()
        image = render(adam["centers"], SAMPLES, noise_seed=1 + step)
        loss = dr.mean(dr.square((image - target) / unit), axis=None)
        dr.backward(loss)
        adam.set_learning_rate(float(rate))
        adam.step()
        losses.append(float(loss.array[0]))
        dr.sync_thread()
        seconds.append(time.perf_counter() - began)
    found = np.array(adam["centers"], np.float64).T

    if output:
        output.mkdir(parents=True, exist_ok=True)
        for name, centers in ("target", truth), ("start", start), ("result", found):
            image = render(mi.Point2f(centers.T), TARGET_SAMPLES, noise_seed=0)
            bitmap = mi.Bitmap(image / dr.max(target, axis=None))
            bitmap = bitmap.convert(component_format=mi.Struct.Type.UInt8, srgb_gamma=True)
            bitmap.write(str(output / f"{name}.png"))
    before, after = (np.linalg.norm(c - truth, axis=1) / RADIUS for c in (start, found))
    return Result(before, after, losses, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="chooses the true and start centers")
    parser.add_argument("--steps", type=int, default=STEPS, help="the number of Adam's steps")
    parser.add_argument("--variant", default="llvm_ad_mono", help="or cuda_ad_mono, for example")
    parser.add_argument("--output", type=Path, help="a folder for target, start and result PNGs")
    options = parser.parse_args()
    if options.steps < 1:
        parser.error("--steps must be at least 1")
    result = recover(**vars(options))
    for name, errors in ("start", result.start_errors), ("final", result.final_errors):
        print(f"{name} error in radii: largest {errors.max():.4f}, median {np.median(errors):.4f}")
    print(f"seconds an iteration: median {np.median(result.seconds):.3f}")


if __name__ == "__main__":
    main()
