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


def assert_near(actual, expected, share=1e-4, least=0):
    """Compares to a share of the largest value. A NaN fails, and so does a wrong shape."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).max() <= share * np.abs(expected).max() + least
