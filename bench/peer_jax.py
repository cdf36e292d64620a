"""The same step over all pairs in JAX, under jit."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from workloads import Workload

NAME = f"JAX {jax.__version__}"


def make_step(workload: Workload, on_gpu: bool, chunk: int) -> Callable[[], Any]:
    """A function that takes one step, `chunk` vertices at a time, and returns the error before."""
    device = jax.devices("gpu" if on_gpu else "cpu")[0]
    radii = np.full_like(workload.amplitudes, workload.radius)
    start = np.array([*workload.centers.T, workload.amplitudes, radii], np.float32)
    samples = np.array([*workload.points.T, workload.target], np.float32).reshape(3, -1, chunk)
    chunks = jax.device_put(samples.transpose(1, 0, 2), device)
    state = jax.device_put((start, 0 * start, 0 * start, np.float32(0)), device)

    def share_of_error(parameters: Any, part: Any) -> Any:
        center_x, center_y, amplitude, radius = parameters
        x, y, target = part
        squared = (x[:, None] - center_x) ** 2 + (y[:, None] - center_y) ** 2
        height = (amplitude * jnp.exp(squared * (-0.5 / radius**2))).sum(1)
        return ((height - target) ** 2).sum() / len(workload.target)

    def advance(state: Any, chunks: Any) -> Any:
        parameters, mean, square, count = state
        both = jax.value_and_grad(share_of_error)
        error, gradient = (a.sum(0) for a in jax.lax.map(lambda c: both(parameters, c), chunks))
        count += 1
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.99 * square + 0.01 * gradient**2
        descent = mean / (1 - 0.9**count) / (jnp.sqrt(square / (1 - 0.99**count)) + 1e-15)
        return (parameters - 1e-4 * descent, mean, square, count), error

    compiled = jax.jit(advance)

    def step() -> Any:
        nonlocal state
        state, error = compiled(state, chunks)
        return error

    return step
