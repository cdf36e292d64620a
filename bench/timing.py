"""What the comparisons share."""

import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

LOSS_TOLERANCE = 1e-4


def run_json(*command: str | Path) -> Any:
    output = subprocess.run([*command, "--json", "--quiet"], check=True, stdout=subprocess.PIPE)
    return json.loads(output.stdout)


def run_measured(*command: str | Path) -> tuple[Any, float]:
    """What `run_json` gives, and the peak memory in MB."""
    with tempfile.NamedTemporaryFile("r") as peak:
        report = run_json("/usr/bin/time", "--format=%M", f"--output={peak.name}", *command)
        return report, int(peak.read()) * 1024 / 1e6


def require_same_loss(peer: str, ours: float, theirs: float) -> None:
    if not abs(theirs / ours - 1) <= LOSS_TOLERANCE:
        raise SystemExit(f"our loss is {ours}, but {peer} gives {theirs}")


def spread(times: list[float]) -> str:
    median, low, high = (float(f"{f(times):.3g}") for f in (statistics.median, min, max))
    return f"{median:g} ({low:g} to {high:g})"


def show(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
