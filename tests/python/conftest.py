"""What the tests of the Python package share."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.append(str(Path(__file__).parents[2] / "bindings/python/examples"))


def pytest_addoption(parser):
    parser.addoption("--device", action="append", help="default: cpu and cuda-emulated")


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        devices = metafunc.config.getoption("device") or ["cpu", "cuda-emulated"]
        metafunc.parametrize("device", devices)


@pytest.fixture
def command(tmp_path):
    """Runs the package's `bumpfit` on a config, and returns the vertices that it exports."""

    def run(verb, config, *options):
        if isinstance(config, dict):
            (tmp_path / "c.json").write_text(json.dumps(config))
            config = "c.json"
        words = [sys.executable, "-m", "bumpfit", verb, config, "-o", "cli", "--quiet", *options]
        subprocess.run(words, cwd=tmp_path, check=True)
        lines = (tmp_path / "cli/surface.obj").read_text().splitlines()
        return np.array([line.split()[1:] for line in lines if line.startswith("v ")], float)

    return run
