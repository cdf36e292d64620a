"""The benchmark's inputs, as arrays for a peer and as files for bumpfit."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Workload:
    """Round Gaussians at random centers over the unit square, and a smooth target."""

    side: int
    scattered: bool
    points: Array
    target: Array
    centers: Array
    amplitudes: Array
    radius: float


def make_workload(side: int, bumps: int, scattered: bool = False) -> Workload:
    random = np.random.default_rng(0)
    centers = random.random((bumps, 2))
    amplitudes = random.normal(0, 0.05, bumps)
    x, y = np.meshgrid(np.linspace(0, 1, side), np.linspace(0, 1, side))
    points = np.column_stack([x.ravel(), y.ravel()])
    if scattered:
        jitter = random.uniform(-0.5, 0.5, points.shape) / (side - 1)
        points = random.permutation(points + jitter)
    target = 0.1 * np.sin(7 * points[:, 0]) * np.cos(5 * points[:, 1])
    return Workload(side, scattered, points, target, centers, amplitudes, 0.5 / bumps**0.5)


def write_config(workload: Workload, folder: Path) -> Path:
    """Writes the config and its target. The mesh is the target's own samples."""
    loss: dict[str, object] = {"type": "height"}
    if workload.scattered:
        cloud = np.column_stack([workload.points, workload.target])
        np.savetxt(folder / "target.obj", cloud, fmt="v %.17g %.17g %.17g")
        loss["target"] = "target.obj"
    else:
        np.save(folder / "target.npy", workload.target.reshape(workload.side, -1)[::-1])
        loss |= {"target": "target.npy", "spacing": 1 / (workload.side - 1)}
    config = {
        "mesh": {"up": "z"},
        "field": {"radius": workload.radius, "fixed": ["offset", "tilt"]},
        "bumps": [
            {"center": center.tolist(), "amplitude": float(amplitude)}
            for center, amplitude in zip(workload.centers, workload.amplitudes, strict=True)
        ],
        "losses": [loss],
    }
    path = folder / "workload.json"
    path.write_text(json.dumps(config))
    return path
