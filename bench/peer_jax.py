"""The same step in JAX, under jit: over all pairs, or as a product of two matrices."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from workloads import LAYER, Workload

NAME = f"JAX {jax.__version__}"

# From the parameters and the samples to the mean squared error and its gradient.
Objective = Callable[[Any, Any], Any]


def all_pairs(workload: Workload, on_gpu: bool) -> tuple[Objective, Any]:
    def share_of_error(parameters: Any, part: Any) -> Any:
        x, y, target = part
        pairs = workload.heights(jnp, x[:, None], y[:, None], workload.factors(jnp, parameters))
        height = pairs.sum(1) if workload.reduce == "sum" else jnp.maximum(pairs.max(1), 0)
        return ((height - target) ** 2).sum() / workload.vertices

    def objective(parameters: Any, chunks: Any) -> Any:
        both = jax.value_and_grad(share_of_error)
        return tuple(a.sum(0) for a in jax.lax.map(lambda c: both(parameters, c), chunks))

    chunks = workload.samples.reshape(3, -1, workload.chunk(on_gpu)).transpose(1, 0, 2)
    return objective, chunks


def separable(workload: Workload) -> tuple[Objective, Any]:
    if workload != Workload(workload.side, workload.bumps):
        raise NotImplementedError("needs round Gaussians on a grid")
    if workload.side * workload.bumps >= 2**32:
        raise NotImplementedError("each of its matrices would take 16 GiB")

    def error(parameters: Any, target: Any) -> Any:
        x, y, amplitude, radius = parameters
        along = jnp.linspace(0, 1, workload.side)[:, None]
        columns, rows = (jnp.exp((along - c) ** 2 * (-0.5 / radius**2)) for c in (x, y))
        height = jnp.matmul(rows * amplitude, columns.T, precision="highest")
        return ((height - target) ** 2).mean()

    return jax.value_and_grad(error), workload.samples[2].reshape(workload.side, -1)


def layer(workload: Workload, on_gpu: bool) -> tuple[Objective, Any]:
    from bumpfit.jax import heights

    field = workload.field(on_gpu)

    def error(parameters: Any, target: Any) -> Any:
        return ((heights(field, parameters[:2].T, *parameters[2:]) - target) ** 2).mean()

    return jax.value_and_grad(error), workload.samples[2]


def make_step(workload: Workload, form: str, on_gpu: bool) -> Callable[[], Any]:
    """A function that takes one step and returns the mean squared error before it."""
    build = layer if form == LAYER else all_pairs
    objective, data = separable(workload) if form == "separable" else build(workload, on_gpu)
    device = jax.devices("gpu" if on_gpu else "cpu")[0]
    start = workload.parameters.astype(np.float32)
    samples = jax.device_put(data.astype(np.float32), device)
    state = jax.device_put((start, 0 * start, 0 * start, np.float32(0)), device)

    def advance(state: Any, samples: Any) -> Any:
        parameters, mean, square, count = state
        error, gradient = objective(parameters, samples)
        count += 1
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.99 * square + 0.01 * gradient**2
        descent = mean / (1 - 0.9**count) / (jnp.sqrt(square / (1 - 0.99**count)) + 1e-15)
        return (parameters - 1e-4 * descent, mean, square, count), error

    compiled = jax.jit(advance)

    def step() -> Any:
        nonlocal state
        state, error = compiled(state, samples)
        return error

    return step
