"""Times a value and gradient of `render` and of Mitsuba's light tracer, with their noise."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any

import bumpfit.drjit
import drjit as dr
import lens_mitsuba
import mitsuba as mi
import numpy as np
from lens_mitsuba import Array
from timing import show

# Lengths are in half widths of the plate.
VERTICES, PIXELS = 257, 256
DISTANCE, IOR = 1.0, 1.5
SAMPLES = (4, 32)  # Mitsuba is timed with this many rays to a pixel.
REFERENCE_SAMPLES = 128
ROUNDS = 3  # The ways take turns, so that a change in the machine's load reaches all of them.

Render = Callable[[Any, int], Any]  # It maps the heights and a seed to the image.


def mitsuba_render(points: Array, samples: int) -> Render:
    """The film has the filter that `render` has."""
    with tempfile.NamedTemporaryFile(suffix=".ply") as file:
        lens_mitsuba.make_plate(VERTICES).write_ply(file.name)
        scene = lens_mitsuba.make_scene(file.name, PIXELS, DISTANCE, IOR, "tent")
    buffers, flat = mi.traverse(scene), mi.Point2f(points.T)

    def render(heights: Any, seed: int) -> Any:
        buffers["lens.vertex_positions"] = dr.ravel(mi.Point3f(flat.x, flat.y, heights))
        buffers.update()
        return mi.render(scene, buffers, spp=samples, seed=mi.UInt32(seed))

    return render


def time_step(render: Render, values: Array, seed: int) -> tuple[float, float]:
    """Returns the seconds, on the clock and of the processor, for a loss and its gradient."""
    heights = mi.Float(values)
    dr.enable_grad(heights)
    began = time.perf_counter(), time.process_time()
    loss = dr.mean(dr.square(render(heights, seed)), axis=None)
    dr.backward(loss)
    dr.eval(loss, dr.grad(heights))
    dr.sync_thread()
    seconds = time.perf_counter() - began[0], time.process_time() - began[1]
    if not np.abs(dr.grad(heights).numpy()).max() > 0:
        raise SystemExit("a gradient is 0 or not finite")
    return seconds


def image_of(render: Render, values: Array, seed: int) -> Array:
    image = np.array(render(mi.Float(values), seed), np.float64).reshape(PIXELS, PIXELS)
    return image / float(image.mean())


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    mi.set_variant("llvm_ad_mono")
    grid = {"size": [2, 2], "vertices": [VERTICES, VERTICES]}
    lens = bumpfit.Caustic({"grid": grid}, distance=DISTANCE, resolution=PIXELS, ior=IOR)
    points = lens.points - lens.points.mean(axis=0)
    centers = np.random.default_rng(0).uniform(-0.8, 0.8, (60, 2))
    values = bumpfit.Field(points).heights(centers, 0.003, 0.05)
    ways: dict[str, Render] = {"bumpfit": lambda heights, _: bumpfit.drjit.render(lens, heights)}
    ways |= {f"Mitsuba, {n} rays a pixel": mitsuba_render(points, n) for n in SAMPLES}

    # The mean product of the errors from two independent references holds none of their noise. So
    # whatever `render` has of facets, of its rays' pattern or of bias counts as its own noise.
    reference = mitsuba_render(points, REFERENCE_SAMPLES)
    first, second = (image_of(reference, values, seed) for seed in (101, 102))
    noises = {}
    for name, render in ways.items():
        image = image_of(render, values, 0)
        noises[name] = float(np.sqrt(max(np.mean((image - first) * (image - second)), 0)))

    # The first round compiles.
    rounds = [[time_step(way, values, k) for way in ways.values()] for k in range(1 + ROUNDS)][1:]
    print(f"Mitsuba {mi.__version__}, {VERTICES}² vertices, {PIXELS}² pixels\n")
    show("renderer", "RMS error, % of the mean", "ms", "processor ms", "times bumpfit's, by both")
    show(*5 * ["---"])
    times = [
        [1e3 * statistics.median(each) for each in zip(*own, strict=True)]
        for own in zip(*rounds, strict=True)
    ]
    for name, own in zip(ways, times, strict=True):
        ratios = (f"{theirs / ours:.0f}" for theirs, ours in zip(own, times[0], strict=True))
        show(name, f"{100 * noises[name]:.1f}", *(f"{ms:.1f}" for ms in own), " and ".join(ratios))
    most = max(noises["bumpfit"], 1e-3)
    equal = SAMPLES[-1] * (noises[list(ways)[-1]] / most) ** 2
    print(f"\nMitsuba's error falls to {100 * most:.1f}% at about {equal:.0f} rays a pixel")


if __name__ == "__main__":
    main()
