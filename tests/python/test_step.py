"""OpenCASCADE reads the STEP files back."""

from pathlib import Path
from typing import Any

import bumpfit
import numpy as np
import pytest
from OCP.BRepCheck import BRepCheck_Analyzer
from OCP.BRepGProp import BRepGProp
from OCP.GProp import GProp_GProps
from OCP.STEPControl import STEPControl_Reader
from OCP.TopAbs import TopAbs_SOLID


def volume_of(file: Path) -> float:
    rows = [line.split() for line in file.read_text().splitlines() if line]
    vertices = np.array([row[1:] for row in rows if row[0] == "v"], float)
    faces = np.array([row[1:] for row in rows if row[0] == "f"], int) - 1
    return float(np.linalg.det((vertices - vertices[0])[faces]).sum() / 6)


@pytest.mark.parametrize(
    ("grid", "up", "units", "millimetres"),
    [
        ({"size": [30, 20]}, "z", "mm", 1),
        ({"size": [30, 20]}, "y", "in", 25.4),
        ({"size": [30, 30], "outline": "disc"}, "z", "", 1),
        ({"size": [30, 20], "outline": "disc"}, "x", "cm", 10),
        ({"size": [30, 20], "origin": [500000, 5000000]}, "z", "m", 1000),
    ],
)
def test_a_step_file_is_a_valid_solid_with_the_volume_of_the_mesh(
    tmp_path: Path, grid: dict[str, Any], up: str, units: str, millimetres: float
) -> None:
    x, y = grid.get("origin", (0, 0))
    config = {
        "units": units,
        "mesh": {"grid": grid | {"vertices": [161, 161]}, "up": up},
        "field": {"tilt": [0.05, 0]},
        "bumps": [
            {"center": [x + 11, y + 9], "amplitude": 2, "radius": 4},
            {"center": [x + 27, y + 12], "amplitude": -1, "radius": [5, 3], "angle": 30},
        ],
        "export": {"solid": {"thickness": 2, "formats": ["step", "obj"]}},
    }
    bumpfit.apply(config, output=tmp_path)
    reader = STEPControl_Reader()
    reader.ReadFile(str(tmp_path / "solid.step"))
    assert reader.TransferRoots() == 1
    shape = reader.OneShape()
    assert shape.ShapeType() == TopAbs_SOLID
    assert BRepCheck_Analyzer(shape).IsValid()
    properties = GProp_GProps()
    BRepGProp.VolumeProperties_s(shape, properties, 1e-7)
    expected = volume_of(tmp_path / "solid.obj") * millimetres**3
    assert properties.Mass() == pytest.approx(expected, rel=1e-4)
