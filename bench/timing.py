"""What the comparisons share."""

import json
import statistics
import subprocess
from pathlib import Path
from typing import Any

LOSS_TOLERANCE = 1e-4


def run_json(*command: str | Path) -> Any:
    output = subprocess.run([*command, "--json", "--quiet"], check=True, stdout=subprocess.PIPE)
    return json.loads(output.stdout)


def require_same_loss(peer: str, ours: float, theirs: float) -> None:
    if not abs(theirs / ours - 1) <= LOSS_TOLERANCE:
        raise SystemExit(f"our loss is {ours}, but {peer} gives {theirs}")


def spread(times: list[float]) -> str:
    return f"{statistics.median(times):.4g} ({min(times):.4g} to {max(times):.4g})"
