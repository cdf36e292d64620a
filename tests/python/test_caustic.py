"""bumpfit.Caustic on NumPy's arrays."""

from pathlib import Path

import bumpfit
import numpy as np
import plain
import pytest
from plain import assert_near

ROOT = Path(__file__).parents[2]
GRID = {"grid": {"size": [40, 30], "vertices": [41, 31]}}


def hills(lens, height=0.3):
    centers = lens.points.min(0) + np.ptp(lens.points, axis=0) * [[0.3, 0.7], [0.6, 0.4]]
    return bumpfit.Field(lens.points).heights(centers, height, 5)


def test_a_level_plate_lights_the_screen_evenly_and_light_beside_it_is_lost(device):
    lens = bumpfit.Caustic(GRID, distance=100, resolution=20, device=device)
    image = lens.render(np.zeros(len(lens.points)))
    assert image.shape == lens.shape == (15, 20) and image.dtype == np.float32
    assert_near(image[1:-1, 1:-1], np.full((13, 18), 1 / 300), 1e-4)
    small = bumpfit.Caustic(GRID, distance=100, resolution=10, size=20, device=device)
    assert small.render(np.zeros(len(lens.points))).sum() == pytest.approx(1 / 3, 1e-4)


@pytest.mark.parametrize(
    "keys",
    [
        {"distance": 100, "size": 24},
        {
            "distance": 80,
            "size": 36,
            "thickness": 5,
            "light": {"position": [20, 15, -150], "diameter": 6},
        },
        {
            "distance": 100,
            "size": 24,
            "thickness": 5,
            "light": {"direction": [0.02, 0, 1]},
            "view": "back",
        },
        {
            "surface": "mirror",
            "light": {"direction": [0.5, 0, -1]},
            "screen": {"center": [45, 15, 50], "normal": [-0.5, 0, -1], "size": 24},
        },
    ],
)
@pytest.mark.filterwarnings("ignore:losses.0")
def test_the_image_is_what_the_independent_check_traces_and_has_its_differences(
    keys, device, tmp_path
):
    lens = bumpfit.Caustic(GRID, resolution=20, device=device, **keys)
    heights = hills(lens, 0.12).astype(float)
    image = lens.render(heights)

    config = {
        "mesh": GRID,
        "bumps": [{"center": c, "amplitude": 0.12, "radius": 5} for c in ([12, 21], [24, 12])],
        "losses": [{"type": "caustic", "target": image, "resolution": 20, **keys}],
        "export": {"residual": {"format": "npy"}},
    }
    bumpfit.apply(config, tmp_path)
    residual = np.load(next(tmp_path.glob("residual*.npy")))
    # The check's pixels are boxes. This filter gives them about the blur of shared rays.
    traced = image / image.sum() - residual
    for _ in range(2):
        traced = ((traced[:-2] + 10 * traced[1:-1] + traced[2:]) / 12).T
    assert np.std(traced - image[1:-1, 1:-1]) < 0.35 * image.std()
    assert traced.mean() == pytest.approx(image[1:-1, 1:-1].mean(), 0.01)

    weights = np.add.outer(np.sin(np.arange(len(image)) / 2), np.cos(np.arange(20) / 3))
    direction = bumpfit.Field(lens.points).heights([[20, 14]], 1e-3, 4) + 0.01
    ends = [np.sum(weights * lens.render(heights + s * direction)) for s in (1, -1)]
    ours = lens.pull_back(weights, heights) @ direction
    assert ours == pytest.approx((ends[0] - ends[1]) / 2, 5e-3)


def test_a_mesh_may_be_a_file_or_arrays_and_a_solid_s_underside_stays(device):
    solid = bumpfit.Caustic(ROOT / "assets/slab.obj", distance=300, resolution=8, device=device)
    random = np.random.default_rng(0)
    gradient = solid.pull_back(random.random(solid.shape), random.normal(0, 0.1, len(solid.points)))
    assert np.count_nonzero(gradient) == len(solid.points) // 2

    side = 9
    points = plain.grid(side)
    order = random.permutation(len(points))
    faces = np.argsort(order)[plain.grid_faces(side)]
    vertices = np.pad(points, [(0, 0), (0, 1)])[order]
    shuffled = bumpfit.Caustic((vertices, faces), distance=2, resolution=6, device=device)
    ordered = bumpfit.Caustic(
        (vertices[np.argsort(order)], plain.grid_faces(side)), distance=2, resolution=6
    )
    heights = random.normal(0, 0.01, len(points))
    assert np.array_equal(shuffled.points, points[order])
    assert_near(shuffled.render(heights[order]), ordered.render(heights))


def test_bad_arguments_of_a_caustic_are_refused_by_name(device):
    lens = bumpfit.Caustic(GRID, distance=100, resolution=8, device=device)
    level = np.zeros(len(lens.points))
    for message, call in {
        r"heights: .*\(1271,\)": lambda: lens.render(level.reshape(31, 41)),
        "heights: row 1270": lambda: lens.render([*level[1:], np.nan]),
        r"image_gradient: .*\(6, 8\)": lambda: lens.pull_back(np.ones((8, 6)), level),
        "image_gradient: row 0": lambda: lens.pull_back(np.full((6, 8), np.inf), level),
        "distance": lambda: bumpfit.Caustic(GRID),
        "^Caustic: distance: puts the screen": lambda: bumpfit.Caustic(GRID, distance=-1),
        "resolutio.*resolution": lambda: bumpfit.Caustic(GRID, distance=1, resolutio=8),
        "target: a Caustic only": lambda: bumpfit.Caustic(GRID, distance=1, target="a.png"),
        "mesh": lambda: bumpfit.Caustic(None, distance=1),
        "device: .* is unknown": lambda: bumpfit.Caustic(GRID, distance=1, device="gpu"),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
    assert np.isfinite(lens.render(np.random.default_rng(0).normal(0, 1e6, len(level)))).all()
