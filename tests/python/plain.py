"""The field over all pairs, as the manual states it, in any library that looks like NumPy."""

import numpy as np

PROFILES = {
    "gaussian": lambda xp, rho: xp.exp(-rho * rho / 2),
    "inverse_quadratic": lambda xp, rho: 1 / (1 + rho * rho),
    "wendland": lambda xp, rho: xp.clip(1 - rho, 0, 1) ** 4 * (4 * rho + 1),
    "cosine": lambda xp, rho: (1 + xp.cos(np.pi * xp.clip(rho, 0, 1))) / 2,
    "paraboloid": lambda xp, rho: xp.clip(1 - rho * rho, 0, 1),
    "cone": lambda xp, rho: xp.clip(1 - rho, 0, 1),
}


def pairs(xp, x, y, center_x, center_y, first, second, angles):
    """Returns rho for arguments that broadcast against each other."""
    cos, sin = xp.cos(angles * (np.pi / 180)), xp.sin(angles * (np.pi / 180))
    u = ((x - center_x) * cos + (y - center_y) * sin) / first
    v = ((y - center_y) * cos - (x - center_x) * sin) / second
    return xp.sqrt(u * u + v * v)


def heights(xp, points, centers, amplitudes, radii, angles, profile="gaussian", reduce="sum"):
    first, second = (radii[:, 0], radii[:, 1]) if radii.ndim == 2 else (radii, radii)
    rho = pairs(xp, points[:, :1], points[:, 1:], *centers.T, first, second, angles)
    if profile == "spherical_cap":
        sphere = (radii**2 + amplitudes**2) / (2 * abs(amplitudes))
        rise = xp.sqrt(sphere**2 - (xp.clip(rho, 0, 1) * radii) ** 2) - sphere + abs(amplitudes)
        values = xp.sign(amplitudes) * rise
    else:
        values = amplitudes * PROFILES.get(profile, profile)(xp, rho)
    if reduce == "sum":
        return values.sum(1)
    sign = 1 if reduce == "max" else -1
    return sign * xp.clip(xp.amax(sign * values, 1), 0, np.inf)


def spline(xp, table, rho, array=np.asarray):
    """Returns the cubic spline with flat ends through a table's values, and a last one of 0."""
    count = len(table) - 1
    inner = np.eye(count + 1)[1:-1]
    system = 4 * np.eye(count - 1) + np.eye(count - 1, k=1) + np.eye(count - 1, k=-1)
    rises = 3 * (np.roll(inner, 1, 1) - np.roll(inner, -1, 1))
    values = table * array(np.arange(count + 1) < count)
    slopes = array(inner.T @ np.linalg.solve(system, rises)) @ values
    # These are Hermite's two functions about each sample.
    offset = rho[..., None] * count - array(np.arange(count + 1))
    rest = xp.clip(1 - abs(offset), 0, 1)
    return (
        (rho[..., None] < 1)
        * rest**2
        * ((3 - 2 * rest) * values + offset * slopes)
        @ array(np.ones(count + 1))
    )


def tabulated(table, reach=1, array=np.asarray):
    return lambda xp, rho: spline(xp, table, rho / reach, array)


def slopes(function, points, step=1e-6):
    """Returns the central differences of function(points), which must be in float64."""
    steps = step * np.eye(2)
    return np.stack([(function(points + s) - function(points - s)) / (2 * step) for s in steps], 1)


def grid_faces(side):
    a = np.arange(side**2).reshape(side, side)[:-1, :-1].ravel()
    return np.column_stack([a, a + 1, a + side + 1, a, a + side + 1, a + side]).reshape(-1, 3)


def rays(xp, corners, places, faces, distance, ior, array):
    """Returns where each facet's upright ray meets the screen, and the share of it that passes.

    `corners` holds the heights of the faces' first, second and third corners.
    """
    to_slope = np.linalg.inv(places[faces[:, 1:]] - places[faces[:, :1]])
    rises = corners[1] - corners[0], corners[2] - corners[0]
    x, y = (
        array(to_slope[:, k, 0]) * rises[0] + array(to_slope[:, k, 1]) * rises[1] for k in (0, 1)
    )
    inside = 1 / xp.sqrt(1 + x * x + y * y)
    outside = xp.sqrt(1 - ior**2 * (1 - inside * inside))
    across = (ior * inside - outside) / (ior * inside + outside)
    along = (inside - ior * outside) / (inside + ior * outside)
    passed = (1 - (across * across + along * along) / 2) / (1 - ((ior - 1) / (ior + 1)) ** 2)
    bend = (outside - ior * inside) * inside
    reach = -bend * (distance - sum(corners) / 3) / (ior + bend)
    middles = places[faces].mean(1)
    return array(middles[:, 0]) + reach * x, array(middles[:, 1]) + reach * y, passed


def grid(side):
    return np.stack(np.meshgrid(*2 * [np.linspace(0, 1, side)]), -1).reshape(-1, 2)


def case(elliptical=False, count=9, seed=0):
    """Returns points, bumps and a weight for each point, all of which float32 holds exactly."""
    random = np.random.default_rng(seed)
    radii = random.uniform(0.15, 0.3, (count, 2) if elliptical else count)
    amplitudes = random.uniform(0.03, 0.1, count) * random.choice([1, 1, -1], count)
    bumps = [random.random((count, 2)), amplitudes, radii, random.uniform(-90, 90, count)]
    points, weights, *bumps = (
        a.astype(np.float32).astype(float)
        for a in (random.random((700, 2)), random.normal(size=700), *bumps)
    )
    return points, bumps, weights


def crater(xp, rho):
    return xp.clip(1 - rho * rho, 0, 1) ** 2 * (1 - 0.7 * xp.exp(-12 * rho * rho))


def craters(side=80):
    """Returns a grid, 50 bumps that may overlap, and their heights with a little noise."""
    random = np.random.default_rng(0)
    bumps = (
        random.uniform(0.05, 0.95, (50, 2)),
        random.uniform(0.5, 1.5, 50),
        random.uniform(0.04, 0.08, 50),
    )
    noise = random.normal(0, 0.005, side**2)
    return grid(side), bumps, heights(np, grid(side), *bumps, 0, crater) + noise


def assert_crater(table):
    """Requires the table's whole curve to lie within 1% of the peak."""
    rho = np.linspace(0, 1, 200)
    assert_near(spline(np, np.asarray(table), rho), crater(np, rho), 0.01)


def assert_near(actual, expected, share=1e-4, least=0):
    """Compares to a share of the largest value. A NaN fails, and so does a wrong shape."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).max() <= share * np.abs(expected).max() + least
