"""The benchmark's inputs, as arrays for a peer and as files for bumpfit."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

LAYER = "bumpfit's layer"  # In this form only the heights are ours.
TOO_SLOW = "left out, as it has too many pairs to wait for"

# In radii. A Gaussian ends where it falls under 1e-6.
REACH = {
    "gaussian": float(np.sqrt(2 * np.log(1e6))),
    "wendland": 1.0,
    "inverse_quadratic": np.inf,
    "exp(-rho)": 14.0,
}
LEAST_SIGMA = 2.4  # steps of a level


@dataclass(frozen=True)
class Workload:
    """Bumps at random centers over the unit square, and a smooth target."""

    side: int
    bumps: int
    profile: str = "gaussian"
    reduce: str = "sum"
    elliptical: bool = False
    scattered: bool = False

    @property
    def vertices(self) -> int:
        return self.side**2

    @property
    def radius(self) -> float:
        return float(0.5 / self.bumps**0.5)

    @property
    def profile_key(self) -> Any:
        """The profile as a config gives it."""
        is_formula = "rho" in self.profile
        return (
            {"expression": self.profile, "reach": REACH[self.profile]}
            if is_formula
            else self.profile
        )

    @cached_property
    def parameters(self) -> Array:
        """Rows of x, y, amplitude and radius; for ellipses also the second radius and the angle."""
        random = np.random.default_rng(0)
        rows = [*random.random((self.bumps, 2)).T, random.normal(0, 0.05, self.bumps)]
        if not self.elliptical:
            return np.array([*rows, np.full(self.bumps, self.radius)])
        stretch, angle = random.uniform(1, 1.5, self.bumps), random.uniform(0, np.pi, self.bumps)
        return np.array([*rows, self.radius * stretch, self.radius / stretch, angle])

    @cached_property
    def samples(self) -> Array:
        """Rows of x, y and the target."""
        along = np.linspace(0, 1, self.side)
        points = np.reshape(np.meshgrid(along, along), (2, -1))
        if self.scattered:
            random = np.random.default_rng(1)
            jitter = random.uniform(-0.5, 0.5, points.shape) / (self.side - 1)
            points = random.permutation(points + jitter, axis=1)
        x, y = points
        return np.array([x, y, 0.1 * np.sin(7 * x) * np.cos(5 * y)])

    def field(self, on_gpu: bool) -> Any:
        """Returns a bumpfit.Field. The other forms run without the package."""
        import bumpfit

        return bumpfit.Field(
            self.samples[:2].T, self.profile_key, self.reduce, "cuda" if on_gpu else "cpu"
        )

    def chunk(self, on_gpu: bool) -> int:
        """The vertices that a peer takes at once, so that their pairs fit in memory."""
        pairs = 2**28 if on_gpu else 2**24
        if self.vertices * self.bumps > 16 * pairs:
            raise NotImplementedError(TOO_SLOW)
        return min(self.vertices, pairs // self.bumps)

    def factors(self, library: Any, parameters: Any) -> Sequence[Any]:
        """What `heights` needs of each bump, so that no peer repeats it for every pair."""
        x, y, amplitude, radius, *ellipse = parameters
        if not self.elliptical:
            return x, y, amplitude, 1 / (radius * radius)
        second, angle = ellipse
        cos, sin = library.cos(angle), library.sin(angle)
        return x, y, amplitude, cos / radius, sin / radius, cos / second, sin / second

    def squared_distances(self, x: Any, y: Any, factors: Sequence[Any]) -> Any:
        dx, dy = x - factors[0], y - factors[1]
        if not self.elliptical:
            return (dx * dx + dy * dy) * factors[3]
        u, v = dx * factors[3] + dy * factors[4], dy * factors[5] - dx * factors[6]
        return u * u + v * v

    def heights(self, library: Any, x: Any, y: Any, factors: Sequence[Any]) -> Any:
        """Of pairs, before their reduction. `library` has exp, sqrt and clip."""
        squared, amplitude = self.squared_distances(x, y, factors), factors[2]
        if self.profile == "gaussian":
            return amplitude * library.exp(-0.5 * squared)
        if self.profile == "inverse_quadratic":
            return amplitude / (1 + squared)
        if self.profile == "exp(-rho)":
            return amplitude * library.exp(-library.sqrt(squared + 1e-20))
        rho = library.sqrt(library.clip(squared, 1e-20, 1))
        square = (1 - rho) * (1 - rho)
        return amplitude * square * square * (4 * rho + 1)

    def pairs_within_reach(self) -> float:
        """Estimated from 256 vertices."""
        chosen = np.random.default_rng(2).integers(self.vertices, size=256)
        factors, limit = self.factors(np, self.parameters), REACH[self.profile] ** 2
        counts = [
            np.count_nonzero(self.squared_distances(x, y, factors) < limit)
            for x, y, _ in self.samples[:, chosen].T
        ]
        return self.vertices * float(np.mean(counts))

    def pairs_on_levels(self) -> float | None:
        """What the CPU evaluates of round Gaussians on a grid; see kernels/cpu/level.hpp."""
        if self != Workload(self.side, self.bumps):
            return None
        level = max(int(np.log2(self.radius * (self.side - 1) / LEAST_SIGMA)), 0)
        return self.pairs_within_reach() / (1 << 2 * level)


WORKLOADS = {
    "seed": Workload(512, 64),
    "scattered": Workload(512, 64, scattered=True),
    "elliptical": Workload(512, 64, elliptical=True),
    "max": Workload(512, 64, "wendland", "max"),
    "inverse_quadratic": Workload(512, 64, "inverse_quadratic"),
    "formula": Workload(512, 64, "exp(-rho)"),
    "large": Workload(1024, 4096),
    "huge": Workload(4096, 2**20),
    "tiny": Workload(128, 64),
}


def write_config(workload: Workload, folder: Path) -> Path:
    """Writes the config, its bumps and its target. The mesh is the target's own samples."""
    loss: dict[str, object] = {"type": "height"}
    if workload.scattered:
        np.savetxt(folder / "target.obj", workload.samples.T, fmt="v %.17g %.17g %.17g")
        loss["target"] = "target.obj"
    else:
        np.save(folder / "target.npy", workload.samples[2].reshape(workload.side, -1)[::-1])
        loss |= {"target": "target.npy", "spacing": 1 / (workload.side - 1)}
    table = workload.parameters.T.copy()
    table[:, 5:] = np.degrees(table[:, 5:])
    columns = ",".join(["x", "y", "amplitude", "radius", "radius2", "angle"][: table.shape[1]])
    np.savetxt(folder / "bumps.csv", table, delimiter=",", header=columns, comments="")
    field = {
        "profile": workload.profile_key,
        "reduce": workload.reduce,
        "fixed": ["offset", "tilt"],
    }
    config = {"mesh": {"up": "z"}, "field": field, "bumps": {"file": "bumps.csv"}, "losses": [loss]}
    path = folder / "workload.json"
    path.write_text(json.dumps(config))
    return path
