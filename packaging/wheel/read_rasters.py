"""Reads the rasters that scripts/test-wheel.sh has put in this folder."""

from pathlib import Path

import bumpfit
import numpy as np


def fit(file: Path, output: str | None = None) -> bumpfit.Result:
    loss = {"type": "height", "target": str(file), "band": 1}
    config = {"grow": {"count": 1}, "losses": [loss], "export": {"residual": True}}
    return bumpfit.optimize(config, output=output)


expected = fit(Path("same.png")).report["losses"][0]["rmse"]
for file in Path().glob("same*"):
    if file.suffix != ".hdr":
        found = fit(file).report["losses"][0]["rmse"]
        assert np.isclose(found, expected, rtol=1e-2 if "JPEG" in file.name else 1e-4), file

# The 64 samples are 100 m apart on the map. Only PROJ's database tells that this is 50 m of ground.
width = np.ptp(fit(Path("map.tif"), "out/map").vertices[:, 0])
assert np.isclose(width, 63 * 50, rtol=1e-2), width
