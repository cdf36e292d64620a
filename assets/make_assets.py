"""Makes the example files in this folder. Needs numpy and Pillow."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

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


def make_lighthouse() -> None:
    """A lighthouse on a rock at dusk, as an 8-bit picture."""
    size = 1024
    x, y = np.meshgrid(np.linspace(0, 1, size), np.linspace(0, 1, size))
    grey = 0.36 + 0.42 * y + 0.035 * noise(size, 2.2, seed=2)
    beam = np.abs(y - 0.215 + 0.06 * (x - 0.66)) / (0.012 + 0.15 * np.abs(x - 0.66))
    grey += 0.5 * np.exp(-(beam**4)) * np.exp(-1.1 * np.abs(x - 0.66))
    grey[np.hypot(x - 0.2, y - 0.5) < 0.07] = 0.98
    swell = np.sin(9 / (y - 0.6 + 1e-3).clip(0.05) + 1.2 * noise(size, 2.0, seed=3))
    glitter = np.exp(-(((x - 0.2) / (0.3 * y - 0.13).clip(0.01)) ** 2))
    grey = np.where(y > 0.72, 0.4 + 0.07 * swell + 0.22 * glitter * (1 + swell), grey)
    shore = 0.7 + 1.9 * (x - 0.7) ** 2 + 0.012 * noise(size, 1.8, seed=4)
    grey = np.where(y > shore, 0.2 + 0.05 * noise(size, 1.5, seed=5), grey)
    picture = Image.fromarray((255 * grey.clip(0, 1)).astype(np.uint8))
    pen = ImageDraw.Draw(picture)

    def storey(top: float, bottom: float, widths: tuple[float, float], shade: int) -> None:
        corners = [(-widths[0], top), (widths[0], top), (widths[1], bottom), (-widths[1], bottom)]
        pen.polygon([(size * (0.66 + side / 2), size * row) for side, row in corners], fill=shade)

    for k in range(5):
        top = 0.28 + 0.09 * k
        storey(top, top + 0.09, (0.1 + 0.014 * k, 0.114 + 0.014 * k), 70 if k % 2 else 240)
    storey(0.25, 0.28, (0.16, 0.13), 40)
    storey(0.18, 0.25, (0.1, 0.1), 40)
    storey(0.19, 0.245, (0.07, 0.07), 255)
    storey(0.11, 0.18, (0.0, 0.14), 40)
    storey(0.485, 0.525, (0.025, 0.025), 40)
    storey(0.67, 0.73, (0.04, 0.04), 40)
    picture.reduce(4).save(FOLDER / "lighthouse.png")


if __name__ == "__main__":
    make_island()
    make_dents()
    make_lighthouse()
