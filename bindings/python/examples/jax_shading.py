"""Recovers a dented plate from three shaded pictures, with the shading written in JAX.

The loss knows only heights. bumpfit decides where the bumps go, bounds them and optimizes them.
"""

import argparse
from pathlib import Path

import bumpfit
import jax
import jax.numpy as jnp
import numpy as np

SIDE = 129  # The plate has this many vertices to a side, and is 100 mm wide.
SPACING = 100 / (SIDE - 1)
DENTS = 12
LIGHTS = jnp.array([[0.6, 0, 0.8], [-0.3, 0.52, 0.8], [-0.3, -0.52, 0.8]])


def shade(heights: jax.Array) -> jax.Array:
    """Returns a matte picture for each light. A grid's vertices come with x varying fastest."""
    up, across = jnp.gradient(heights.reshape(SIDE, SIDE), SPACING)
    normals = jnp.stack([-across, -up, jnp.ones_like(up)], axis=-1)
    return jnp.maximum(normals @ LIGHTS.T, 0) / jnp.linalg.norm(normals, axis=-1, keepdims=True)


def make_plate(seed: int) -> jax.Array:
    """Returns the true heights, which the fit sees only through their pictures."""
    random = np.random.default_rng(seed)
    points = np.stack(np.meshgrid(*2 * [np.linspace(0, 100, SIDE)]), axis=-1).reshape(-1, 2)
    centers, radii = random.uniform(10, 90, (DENTS, 2)), random.uniform(2, 6, DENTS)
    return jnp.array(bumpfit.Field(points).heights(centers, -0.3 * radii, radii))


def recover(seed: int = 0) -> tuple[bumpfit.Result, float]:
    """Returns the fit, and its error as a share of the true heights' deviation."""
    truth = make_plate(seed)
    pictures = shade(truth)
    loss = jax.jit(jax.value_and_grad(lambda h: jnp.mean((shade(h) - pictures) ** 2)))
    result = bumpfit.optimize(
        {
            "units": "mm",
            "mesh": {"grid": {"size": [100, 100], "vertices": [SIDE, SIDE]}},
            "field": {"bounds": {"radius": [1.5, 20], "amplitude": [-5, 0]}},
            "grow": {"count": DENTS},
            "losses": [{"type": "custom", "function": loss}],
        }
    )
    return result, float(np.std(result.vertices[:, 2] - truth) / np.std(truth))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="chooses the dents")
    parser.add_argument("--output", type=Path, help="a folder for the mesh and its preview")
    options = parser.parse_args()
    result, error = recover(options.seed)
    print(f"{len(result.bumps)} dents; the heights are wrong by {error:.1e} of their deviation")
    if options.output:
        result.write(options.output)


if __name__ == "__main__":
    main()
