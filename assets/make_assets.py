"""Makes the example files in this folder. Needs numpy and Pillow."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[np.float64]
FOLDER = Path(__file__).parent


def noise(size: int, falloff: float, seed: int) -> Array:
    """Random relief of unit deviation whose spectrum falls as frequency ** -falloff."""
    white = np.random.default_rng(seed).normal(size=(size, size))
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(size), np.fft.fftfreq(size))) * size
    relief = np.fft.ifft2(np.fft.fft2(white) * (3 + frequency) ** -falloff).real
    return np.asarray((relief - relief.mean()) / relief.std(), dtype=np.float64)


def make_island() -> None:
    """A crater and a side ridge on rough ground, as 16-bit heights."""
    x, y = np.meshgrid(np.linspace(-1, 1, 129), np.linspace(1, -1, 129))
    from_crater = np.hypot(x + 0.15, y - 0.1)
    land = np.exp(-((from_crater / 0.55) ** 2)) - 0.55 * np.exp(-((from_crater / 0.17) ** 2))
    land += 0.35 * np.exp(-(((x + y) / 0.25) ** 2) - ((x - y - 1.05) / 0.5) ** 2)
    land += 0.05 * noise(129, 3.0, seed=1) * (0.4 + land)
    stored = (land - land.min()) / np.ptp(land) * 60000
    Image.fromarray(stored.round().astype(np.uint16)).save(FOLDER / "island.png")


def make_dents() -> None:
    """Five ball dents in a 60 x 40 mm plate, sampled every millimetre."""
    x, y = np.meshgrid(np.arange(61.0), np.arange(40.0, -1, -1))
    depth = np.zeros_like(x)
    dents = [(14, 13, 9, 1.5), (26, 17, 8, 2), (45, 27, 10, 1.8), (47, 10, 6, 1), (15, 30, 6, 0.8)]
    for center_x, center_y, radius, deepest in dents:
        ball = (radius**2 + deepest**2) / (2 * deepest)
        squared = np.minimum((x - center_x) ** 2 + (y - center_y) ** 2, radius**2)
        depth = np.maximum(depth, np.sqrt(ball**2 - squared) - (ball - deepest))
    np.savetxt(FOLDER / "dents.csv", np.round(5 - depth, 3), fmt="%g", delimiter=",")


if __name__ == "__main__":
    make_island()
    make_dents()
