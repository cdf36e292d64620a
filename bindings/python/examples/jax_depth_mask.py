"""Designs a mask of lenslets for a camera that tells depth from a single picture.

A point of light throws a pattern through the mask. The less alike the patterns of different depths
are, the better a picture determines depth. bumpfit gives the mask's heights, with every lenslet
cut off by its neighbors in one call. The wave optics, the loss and Adam are written here, in JAX.
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import bumpfit
import jax
import jax.numpy as jnp
import numpy as np

# Lengths are in mm.
SIDE, PITCH = (
    256,
    0.005,
)  # The mask and the sensor have this many samples to a side, this far apart.
PUPIL = 0.4  # This is its radius.
WAVELENGTH, IOR = 0.00052, 1.56
SENSOR = 8.0  # It lies this far behind the mask.
DEPTHS = 1 / np.linspace(1 / 18, 1 / 120, 6)  # They are evenly spaced in defocus.
SAG = 0.01  # All lenslets are this high, so their radii set their focal lengths.
SHARPNESS = 50  # The higher this is, the more only the two most similar patterns count.
STEPS = 120
RATE = 0.004  # Adam first moves a center or a radius by this much in a step.

AXIS = (np.arange(SIDE) - SIDE / 2) * PITCH
X, Y = np.meshgrid(AXIS, AXIS)
FIELD = bumpfit.Field(np.column_stack([X.ravel(), Y.ravel()]), "spherical_cap", reduce="max")


class Mask(NamedTuple):
    centers: Any
    radii: Any

    def heights(self) -> jax.Array:
        return bumpfit.jax.heights(FIELD, self.centers, SAG, self.radii).reshape(SIDE, SIDE)


def patterns(mask: Mask) -> jax.Array:
    """Returns the light on the sensor from a point at each depth, by Fresnel's approximation."""
    squares = X**2 + Y**2
    waves = (squares < PUPIL**2) * np.exp(1j * np.pi * squares / WAVELENGTH / DEPTHS[:, None, None])
    frequencies = np.fft.fftfreq(SIDE, PITCH) ** 2
    transfer = np.exp(-1j * np.pi * WAVELENGTH * SENSOR * np.add.outer(frequencies, frequencies))
    delay = jnp.exp(2j * np.pi / WAVELENGTH * (IOR - 1) * mask.heights())
    arrived = jnp.fft.ifft2(jnp.fft.fft2(waves * delay) * transfer)
    return arrived.real**2 + arrived.imag**2


def differences(mask: Mask) -> jax.Array:
    """Returns the squared distance between each two patterns, under every shift.

    A shift would only mean that the point lies off the axis, so it must not make them alike.
    Blurred patterns lie close together, so the mask cannot gain by scattering its light.
    """
    light = patterns(mask)
    spectra, energies = jnp.fft.rfft2(light), jnp.sum(light**2, axis=(1, 2), keepdims=True)
    near, far = np.triu_indices(len(DEPTHS), 1)
    return energies[near] + energies[far] - 2 * jnp.fft.irfft2(spectra[near] * spectra[far].conj())


def loss(mask: Mask) -> jax.Array:
    """It is a smooth maximum of the distances' negated logarithms."""
    return jax.nn.logsumexp(-SHARPNESS * jnp.log(differences(mask))) / SHARPNESS


def even_mask(seed: int) -> Mask:
    """Returns 4 x 4 equal lenslets that focus the middle depth, shaken to break their symmetry."""
    places = np.linspace(-0.72, 0.72, 4) * PUPIL
    centers = np.stack(np.meshgrid(places, places), axis=-1).reshape(-1, 2)
    centers += np.random.default_rng(seed).normal(0, PITCH / 2, centers.shape)
    focal_length = 1 / (1 / SENSOR + np.mean(1 / DEPTHS))
    radius = np.sqrt(2 * SAG * (IOR - 1) * focal_length)
    return Mask(jnp.array(centers), jnp.full(len(centers), radius))


@jax.jit
def adam_step(mask: Mask, mean: Mask, square: Mask, step: int, rate: float) -> tuple[Mask, ...]:
    gradient = jax.grad(loss)(mask)
    mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
    square = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g * g, square, gradient)
    size = rate * jnp.sqrt(1 - 0.99**step) / (1 - 0.9**step)
    mask = jax.tree.map(lambda x, m, s: x - size * m / (jnp.sqrt(s) + 1e-9), mask, mean, square)
    return mask, mean, square


def design(seed: int = 0, steps: int = STEPS) -> tuple[Mask, Mask]:
    """Returns the start and the result."""
    start = mask = even_mask(seed)
    mean = square = jax.tree.map(jnp.zeros_like, mask)
    for step, rate in enumerate(np.linspace(RATE, 0, steps, endpoint=False), 1):
        mask, mean, square = adam_step(mask, mean, square, step, rate)
    return start, mask


def draw(masks: tuple[Mask, ...], file: Path) -> None:
    """Each mask gets a row: its heights, and then the root of its light from near to far."""
    from PIL import Image

    rows = []
    for mask in masks:
        heights = np.where(X**2 + Y**2 < PUPIL**2, mask.heights() / SAG, 0) ** 3
        light = np.sqrt(patterns(mask))
        rows.append(np.hstack([heights, *(light / light.max())]))
    Image.fromarray((255 * np.vstack(rows)).astype(np.uint8)).save(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="chooses how the start is shaken")
    parser.add_argument("--steps", type=int, default=STEPS, help="the number of Adam's steps")
    parser.add_argument("--picture", type=Path, help="a PNG file to draw; this needs Pillow")
    options = parser.parse_args()
    masks = design(options.seed, options.steps)
    before, after = (differences(mask).min() for mask in masks)
    print(f"the two most similar depths differ {after / before:.1f} times as much as at the start")
    if options.picture:
        draw(masks, options.picture)


if __name__ == "__main__":
    main()
