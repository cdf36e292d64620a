"""The same step as a Dr.Jit wavefront on the LLVM back end."""

from collections.abc import Callable

import drjit as dr
import numpy as np
from drjit.llvm.ad import Float, UInt32
from drjit.opt import Adam
from workloads import Workload

NAME = f"Dr.Jit {dr.__version__}"
FORMS = ("scatter_add", "block_sum")


def make_step(workload: Workload, form: str) -> Callable[[], float]:
    """A function that takes one step and returns the mean squared error before it."""
    x, y, target = (Float(np.float32(a)) for a in (*workload.points.T, workload.target))
    vertices, bumps = len(workload.target), len(workload.amplitudes)
    adam = Adam(lr=1e-4)
    adam["x"], adam["y"] = (Float(np.float32(column)) for column in workload.centers.T)
    adam["amplitude"] = Float(np.float32(workload.amplitudes))
    adam["radius"] = dr.full(Float, workload.radius, bumps)

    def step() -> float:
        pair = dr.arange(UInt32, vertices * bumps)
        # Each form gets the layout that suits it: runs of one bump, or runs of one vertex.
        if form == "scatter_add":
            bump, vertex = pair // vertices, pair % vertices
        else:
            bump, vertex = pair % bumps, pair // bumps
        dx = dr.gather(Float, x, vertex) - dr.gather(Float, adam["x"], bump)
        dy = dr.gather(Float, y, vertex) - dr.gather(Float, adam["y"], bump)
        falloff = dr.gather(Float, -0.5 / dr.square(adam["radius"]), bump)
        value = dr.gather(Float, adam["amplitude"], bump) * dr.exp((dx * dx + dy * dy) * falloff)
        if form == "scatter_add":
            height = dr.zeros(Float, vertices)
            dr.scatter_add(height, value, vertex)
        else:
            height = dr.block_sum(value, bumps)
        loss = dr.mean(dr.square(height - target))
        dr.backward(loss)
        adam.step()
        dr.sync_thread()
        return float(loss[0])

    return step
