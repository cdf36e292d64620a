"""The same step in Dr.Jit on its LLVM back end: two wavefronts, and a loop over the centers."""

from collections.abc import Callable, Sequence
from typing import Any

import drjit as dr
import numpy as np
from drjit.llvm.ad import Array2f, Float, UInt32
from drjit.opt import Adam
from workloads import LAYER, TOO_SLOW, Workload

NAME = f"Dr.Jit {dr.__version__}"


def reduce_pairs(workload: Workload, form: str, x: Any, y: Any, factors: Sequence[Any]) -> Any:
    vertices, bumps, is_sum = workload.vertices, workload.bumps, workload.reduce == "sum"
    pair = dr.arange(UInt32, vertices * bumps)
    # Each form gets the layout that suits it: runs of one bump, or runs of one vertex.
    if form == "scatter_reduce":
        bumps_of, vertex = pair // vertices, pair % vertices
    else:
        bumps_of, vertex = pair % bumps, pair // bumps
    own = [dr.gather(Float, f, bumps_of) for f in factors]
    value = workload.heights(dr, dr.gather(Float, x, vertex), dr.gather(Float, y, vertex), own)
    operation = dr.ReduceOp.Add if is_sum else dr.ReduceOp.Max
    if form == "scatter_reduce":
        height = dr.zeros(Float, vertices)
        dr.scatter_reduce(operation, height, value, vertex)
        return height
    reduced = dr.block_reduce(operation, value, bumps)
    return reduced if is_sum else dr.maximum(reduced, 0)


def make_step(workload: Workload, form: str, on_gpu: bool) -> Callable[[], Any]:
    """A function that takes one step and returns the mean squared error before it."""
    if on_gpu:
        raise NotImplementedError("is written for the CPU")
    if workload.vertices * workload.bumps >= 2**32:
        raise NotImplementedError(TOO_SLOW if form == "loop" else "an array ends at 2³² pairs")
    x, y, target = (Float(np.float32(row)) for row in workload.samples)
    adam = Adam(lr=1e-4)
    names = [str(k) for k in range(len(workload.parameters))]
    for name, row in zip(names, workload.parameters, strict=True):
        adam[name] = Float(np.float32(row))

    def wavefront() -> Any:
        factors = workload.factors(dr, [adam[name] for name in names])
        loss = dr.mean(dr.square(reduce_pairs(workload, form, x, y, factors) - target))
        dr.backward(loss)
        return loss

    field: Any = workload.field(on_gpu) if form == LAYER else None

    def layer() -> Any:
        from bumpfit.drjit import heights

        center_x, center_y, *rest = (adam[name] for name in names)
        loss = dr.mean(dr.square(heights(field, Array2f(center_x, center_y), *rest) - target))
        dr.backward(loss)
        return loss

    def one_bump(bump: int) -> Any:
        own = [dr.gather(Float, adam[name], dr.opaque(UInt32, bump)) for name in names]
        return workload.heights(dr, x, y, workload.factors(dr, own))

    def loop() -> Any:
        """A kernel to a center in each direction. One for all centers takes minutes to compile."""
        height, is_sum = dr.zeros(Float, workload.vertices), workload.reduce == "sum"
        for bump in range(workload.bumps):
            value = dr.detach(one_bump(bump))
            height = height + value if is_sum else dr.maximum(height, value)
            dr.eval(height)
        slope = 2 / workload.vertices * (height - target)
        for bump in range(workload.bumps):
            value = one_bump(bump)
            dr.backward(value * (slope if is_sum else dr.select(value >= height, slope, 0)))
            dr.eval([dr.grad(adam[name]) for name in names])
        return dr.mean(dr.square(height - target))

    def step() -> Any:
        loss = {"loop": loop, LAYER: layer}.get(form, wavefront)()
        adam.step()
        dr.sync_thread()
        return loss[0]

    return step
