"""Makes the example files in this folder. Needs numpy and Pillow."""

import hashlib
import zipfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Array = NDArray[np.float64]
FOLDER = Path(__file__).parent
# These shares of the light are blurred by so many mm: the spots, and a glow around them.
CAMERA_BLURS = ((0.85, 0.008), (0.15, 0.1))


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


def make_plate() -> None:
    """Forty lenslets on 48 mm of acrylic: their list, a photograph of their light, their normals.

    The screen is 40 mm away. The camera blurs by 0.8 pixels, sees ambient light of 0.3 times the
    mean, adds 2% of noise, and clips at 3.5 times the mean.
    """
    side, distance, ior, pixels = 48.0, 40.0, 1.49, 128
    rng = np.random.default_rng(6)
    caps: list[tuple[float, float, float, float]] = []
    while len(caps) < 40:
        (x, y), radius = rng.uniform(3.5, side - 3.5, 2), rng.uniform(1.8, 2.6)
        if all(np.hypot(x - cap[0], y - cap[1]) > radius + cap[3] for cap in caps):
            sphere = (ior - 1) * rng.uniform(60, 90)
            caps.append((x, y, sphere - np.sqrt(sphere**2 - radius**2), radius))
    header = "x,y,amplitude,radius"
    np.savetxt(FOLDER / "plate.csv", caps, fmt="%.5f", delimiter=",", header=header, comments="")

    def normals(x: Array, y: Array) -> Array:
        """The caps do not overlap, so each normal points away from one sphere's center."""
        sideways = np.zeros((2, *x.shape))
        for center_x, center_y, height, radius in caps:
            offset = np.stack([x - center_x, y - center_y])
            sideways += (np.hypot(*offset) < radius) * offset * 2 / (radius**2 / height + height)
        return np.stack([*sideways, np.sqrt(1 - (sideways**2).sum(axis=0))])

    starts = (np.arange(16 * pixels) + 0.5) * side / (16 * pixels)
    rays = np.stack(np.meshgrid(starts, starts))
    normal = normals(*rays)
    out = (np.sqrt(1 - ior**2 * (1 - normal[2] ** 2)) - ior * normal[2]) * normal
    hits = (rays + distance * out[:2] / (out[2] + ior)).reshape(2, -1)
    # Seen from the lens, with y up, x runs to the left.
    light = np.histogram2d(side - hits[1], side - hits[0], pixels, [(0, side), (0, side)])[0]
    taps = np.exp(-0.5 * (np.arange(-4, 5) / 0.8) ** 2)
    light = np.pad(light / light.mean(), 4, mode="symmetric")
    for axis in (0, 1):
        light = np.apply_along_axis(np.convolve, axis, light, taps / taps.sum(), "valid")
    seen = ((light + 0.3) * rng.normal(1, 0.02, light.shape) / 3.5).clip(0, 1)
    stored = np.where(seen < 0.0031308, 12.92 * seen, 1.055 * seen ** (1 / 2.4) - 0.055)
    Image.fromarray((255 * stored).round().astype(np.uint8)).save(FOLDER / "plate-photo.png")

    samples = np.linspace(0, side, 193)
    colours = (np.moveaxis(normals(*np.meshgrid(samples, samples[::-1])), 0, 2) + 1) / 2
    Image.fromarray((255 * colours).round().astype(np.uint8)).save(FOLDER / "plate-normals.png")


def make_gapless() -> None:
    """24 gapless lenslets behind a pupil, by wave optics, as a camera's counts at two distances."""
    size, pupil, ior, wavelength = 2.0, 1.7, 1.52, 530e-6
    pixels, samples = 200, 1000
    random = np.random.default_rng(4)
    centers: list[Array] = []
    while len(centers) < 24:
        center = random.uniform(0, size, 2)
        is_inside = np.hypot(*(center - size / 2)) < 0.45 * pupil
        if is_inside and all(np.hypot(*(center - other)) > 0.23 for other in centers):
            centers.append(center)
    radii = random.uniform(3.5, 7, len(centers))
    along = (np.arange(samples) + 0.5) * size / samples
    x, y = np.meshgrid(along, along[::-1])
    spheres = [
        np.sqrt(radius**2 - (x - center[0]) ** 2 - (y - center[1]) ** 2) - radius
        for center, radius in zip(centers, radii, strict=True)
    ]
    height = np.max(spheres, axis=0) + 7e-5 * noise(samples, 3.0, seed=5)
    wave = np.exp(2j * np.pi * (ior - 1) * height / wavelength)
    spectrum = np.fft.fft2(wave * (np.hypot(x - size / 2, y - size / 2) < pupil / 2))
    squared = np.add.outer(*2 * [np.fft.fftfreq(samples, size / samples) ** 2])
    camera = sum(share * np.exp(-2 * (np.pi * blur) ** 2 * squared) for share, blur in CAMERA_BLURS)
    for name, distance in (("near", 6), ("far", 10)):
        light = abs(np.fft.ifft2(spectrum * np.exp(-1j * np.pi * wavelength * distance * squared)))
        light = np.fft.ifft2(np.fft.fft2(light**2) * camera).real
        light = light.reshape(pixels, -1, pixels, samples // pixels).mean(axis=(1, 3))
        counts = random.poisson(3000 * light / light.max() + 9) + 100
        Image.fromarray(counts.astype(np.uint16)).save(FOLDER / f"gapless-{name}.png")
    rows = [f"{x:.4f},{y:.4f},{r:.3f}" for (x, y), r in zip(centers, radii, strict=True)]
    (FOLDER / "gapless.csv").write_text("\n".join(["x,y,radius_of_curvature", *rows]) + "\n")


def make_array() -> None:
    """An interferometer's scan of gapless conic lenslets, as X3P, and their list.

    It is tilted, has noise of 5 nm, and lacks some samples where the slope is over 0.33.
    """
    columns, rows, step, pitch = 160, 120, 3.0, 100.0  # Lengths are in micrometres.
    rng = np.random.default_rng(7)
    i, j = np.mgrid[-4:7, -1:7].reshape(2, -1)
    sites = pitch * (i + j * np.exp(1j * np.pi / 3)) * np.exp(0.1j) + 30 + 10j
    sites += rng.normal(0, 0.1, len(i)) + 1j * rng.normal(0, 0.1, len(i))
    radii, conics = rng.normal(150, 1.5, len(i)), rng.normal(-0.6, 0.05, len(i))
    x, y = np.meshgrid(step * np.arange(columns), step * np.arange(rows))
    squared = np.minimum(abs((x + 1j * y)[..., None] - sites), pitch) ** 2
    sags = squared / (radii + np.sqrt(radii**2 - (1 + conics) * squared))
    heights = 0.004 * x - 0.007 * y - sags.min(axis=2) + rng.normal(0, 0.005, x.shape)
    heights[(np.hypot(*np.gradient(heights, step)) > 0.33) & (rng.random(x.shape) < 0.5)] = np.nan
    table = np.column_stack([sites.real, sites.imag, radii, conics])[np.unique(sags.argmin(axis=2))]
    header = "x,y,radius_of_curvature,conic"
    table = table[np.argsort(table[:, 1])]
    np.savetxt(FOLDER / "array.csv", table, fmt="%.3f", delimiter=",", header=header, comments="")

    data = (1e-6 * heights).astype("<f4").tobytes()
    axes = "".join(
        f"<C{name}><AxisType>{kind}</AxisType><DataType>F</DataType>"
        f"<Increment>{increment:g}</Increment><Offset>0</Offset></C{name}>"
        for name, kind, increment in [("X", "I", step / 1e6), ("Y", "I", step / 1e6), ("Z", "A", 1)]
    )
    main = (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<p:ISO5436_2 xmlns:p="http://www.opengps.eu/2008/ISO5436_2"><Record1>'
        f"<Revision>ISO5436 - 2000</Revision><FeatureType>SUR</FeatureType><Axes>{axes}</Axes>"
        f"</Record1><Record3><MatrixDimension><SizeX>{columns}</SizeX><SizeY>{rows}</SizeY>"
        "<SizeZ>1</SizeZ></MatrixDimension><DataLink><PointDataLink>bindata/data.bin"
        f"</PointDataLink><MD5ChecksumPointData>{hashlib.md5(data).hexdigest()}"
        "</MD5ChecksumPointData></DataLink></Record3><Record4><ChecksumFile>md5checksum.hex"
        "</ChecksumFile></Record4></p:ISO5436_2>"
    ).encode()
    checksum = f"{hashlib.md5(main).hexdigest()} *main.xml\n".encode()
    members = {"main.xml": main, "md5checksum.hex": checksum, "bindata/data.bin": data}
    with zipfile.ZipFile(FOLDER / "array.x3p", "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def make_cup() -> None:
    """A closed cup in mm: 80 across and 90 tall, with a wall of 4 and a floor of 6."""
    sides = 96
    outline = [(38, 0), (40, 2), (40, 88), (39, 90), (37, 90), (36, 88), (36, 8), (34, 6)]
    turns = 2 * np.pi * np.arange(sides) / sides
    lines = [f"v {r * np.cos(t):.6f} {r * np.sin(t):.6f} {z}" for r, z in outline for t in turns]
    lines += ["v 0 0 0", "v 0 0 6"]
    last = len(outline) * sides
    for k in range(sides):
        a, b = k + 1, (k + 1) % sides + 1
        for ring in range(0, last - sides, sides):
            lines.append(f"f {ring + a} {ring + b} {ring + sides + b} {ring + sides + a}")
        lines += [f"f {last + 1} {b} {a}", f"f {last + 2} {last - sides + a} {last - sides + b}"]
    (FOLDER / "cup.obj").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    make_island()
    make_dents()
    make_lighthouse()
    make_plate()
    make_gapless()
    make_array()
    make_cup()
