"""Times an iteration of the Mitsuba example with heights from bumpfit and from plain Dr.Jit."""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import drjit as dr
import mitsuba as mi
import numpy as np
from timing import require_same_loss, show, spread

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bindings/python/examples"))
import mitsuba_lenslets as example
from mitsuba_lenslets import AMPLITUDE, LENSLETS, RADIUS, Array, Heights, Result

WARM_UP = 3  # Adam's first steps compile kernels that the later ones reuse.
STEPS = 10
ROUNDS = 3  # The ways take turns, so that a change in the machine's load reaches all of them.


def bump(point: Any, center: Any) -> Any:
    """The example's profile, written in rho² to spare Dr.Jit the square root."""
    return AMPLITUDE * dr.square(dr.maximum(1 - dr.squared_norm(point - center) / RADIUS**2, 0))


def loop_heights(points: Array) -> Heights:
    vertices = mi.Point2f(points.T)

    def heights(centers: Any) -> Any:
        each = (dr.gather(mi.Point2f, centers, mi.UInt32(k)) for k in range(LENSLETS))
        return sum(bump(vertices, center) for center in each)

    return heights


def wavefront_heights(points: Array) -> Heights:
    vertices, count = mi.Point2f(points.T), len(points)

    def heights(centers: Any) -> Any:
        pair = dr.arange(mi.UInt32, count * LENSLETS)
        lenslet, vertex = pair // count, pair % count
        point = dr.gather(mi.Point2f, vertices, vertex)
        value = bump(point, dr.gather(mi.Point2f, centers, lenslet))
        height = dr.zeros(mi.Float, count)
        dr.scatter_reduce(dr.ReduceOp.Add, height, value, vertex)
        return height

    return heights


WAYS: dict[str, Callable[[Array], Heights]] = {
    "bumpfit": example.bumpfit_heights,
    "Dr.Jit, a loop over the centers": loop_heights,
    "Dr.Jit, all pairs with scatter_reduce": wavefront_heights,
}


def run(way: str, variant: str, steps: int) -> Result:
    return example.recover(steps=steps, variant=variant, make_heights=WAYS[way])


def run_cold(way: str, variant: str) -> Result:
    """Warms up in a new process with an empty kernel cache, so that no way compiles for another."""
    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, DRJIT_CACHE_DIR=cache),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(run, way, variant, WARM_UP).result()


def time_heights(way: str) -> list[float]:
    """The seconds for the heights and their gradient alone, which the render's noise would hide."""
    points = example.make_points()
    heights, weights = WAYS[way](points), mi.Float(points[:, 0])
    centers = mi.Point2f(example.scatter_centers(np.random.default_rng(0)).T)
    dr.enable_grad(centers)
    seconds = []
    for _ in range(WARM_UP + STEPS):
        began = time.perf_counter()
        height = heights(centers)
        dr.eval(height)
        dr.backward(height * weights)
        dr.eval(dr.grad(centers))
        dr.sync_thread()
        seconds.append(time.perf_counter() - began)
    return seconds[WARM_UP:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variant", default="llvm_ad_mono", help="Mitsuba's variant")
    variant = parser.parse_args().variant

    cold = {way: run_cold(way, variant) for way in WAYS}
    for way, result in cold.items():
        # The losses after the first follow updates, so they compare the gradients too.
        for ours, theirs in zip(cold["bumpfit"].losses, result.losses, strict=True):
            require_same_loss(way, ours, theirs)

    whole: dict[str, list[float]] = {way: [] for way in WAYS}
    alone: dict[str, list[float]] = {way: [] for way in WAYS}
    for _ in range(ROUNDS):
        for way in WAYS:
            whole[way] += run(way, variant, WARM_UP + STEPS).seconds[WARM_UP:]
            alone[way] += time_heights(way)

    print(f"Mitsuba {mi.__version__}, {variant}, {LENSLETS} lenslets, {example.SIDE}² vertices\n")
    warm_up = f"first {WARM_UP} iterations, with compiling, s"
    show("heights from", "iteration, ms", "heights and their gradient alone, ms", warm_up)
    show(*4 * ["---"])
    for way in WAYS:
        times = (spread([1e3 * s for s in seconds[way]]) for seconds in (whole, alone))
        show(way, *times, f"{sum(cold[way].seconds):.2f}")


if __name__ == "__main__":
    main()
