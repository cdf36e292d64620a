"""Times whole jobs from start to exit, in turns with another bumpfit. Needs NumPy."""

import argparse
import json
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from timing import run_measured, show
from workloads import Array


def fractal_terrain(side: int) -> Array:
    """Its amplitude falls as the frequency to the 2.2."""
    white = np.random.default_rng(1).normal(size=(side, side))
    frequency = side * np.hypot(*np.meshgrid(np.fft.fftfreq(side), np.fft.fftfreq(side)))
    frequency[0, 0] = np.inf
    heights = np.fft.ifft2(np.fft.fft2(white) * frequency**-2.2).real
    return np.array(100 * heights / heights.std())


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Jobs:
    def __init__(self, folder: Path, new: Path, old: Path, picture: Path | None) -> None:
        self.folder, self.new, self.old, self.picture = folder, new, old, picture

    def run(self, label: str, program: Path, config: Any) -> None:
        file = self.folder / "job.json"
        file.write_text(config if isinstance(config, str) else json.dumps(config))
        start, used = time.perf_counter(), processor_seconds()
        report, megabytes = run_measured(program, "optimize", file, "-o", self.folder / "out")
        seconds, used = time.perf_counter() - start, processor_seconds() - used
        shutil.rmtree(self.folder / "out")
        loss = report["losses"][0]
        score = next(name for name in ("wall_error", "relative_error", "rmse") if name in loss)
        times = (f"{value:.3g}" for value in (seconds, report["seconds"]["optimize"], used))
        which = "this" if program == self.new else "other"
        show(label, which, *times, f"{megabytes:.0f}", f"{score} {loss[score]:.4g}")

    def scattered(self, count: int, steps: int) -> dict[str, Any]:
        np.save(self.folder / "small.npy", fractal_terrain(1024))
        centers = np.random.default_rng(0).uniform(0, 1023, (count, 2))
        np.savetxt(self.folder / "centers.csv", centers, delimiter=",")
        return {
            "bumps": {"file": "centers.csv"},
            "losses": [{"type": "height", "target": "small.npy"}],
            "optimizer": {"steps": steps},
        }

    def lens(self) -> None:
        if self.picture is None:
            raise SystemExit("the lens needs --picture")
        for program, cutter in ((self.old, ""), (self.new, ""), (self.new, "--cutter=3")):
            command = [str(program), "init", "caustic", str(self.picture), "--distance=350"]
            config = subprocess.check_output(command + cutter.split(), text=True)
            self.run(f"the lens of init {cutter}", program, config)

    def terrain(self) -> None:
        np.save(self.folder / "large.npy", fractal_terrain(2048))
        config = {
            "grow": {"count": 20000, "shape": "elliptical"},
            "losses": [{"type": "height", "target": "large.npy"}],
        }
        for program in (self.old, self.new):
            self.run("20,000 bumps grown on 2048² samples", program, config)

    def start(self) -> None:
        config = self.scattered(100_000, 1)
        for program in (self.old, self.new):
            self.run("100,000 centers, no amplitudes", program, config)
            self.run("100,000 centers, amplitudes", program, config | {"field": {"amplitude": 1}})

    def spacing(self) -> None:
        for count in (20_000, 80_000):
            config = self.scattered(count, 20) | {"field": {"amplitude": 1}}
            limit = {"type": "spacing", "min": 400 / count**0.5}
            limited = config | {"losses": [*config["losses"], limit]}
            for program in (self.old, self.new) if count == 20_000 else (self.new,):
                self.run(f"20 steps of {count:,} bumps", program, config)
                self.run(f"20 steps of {count:,} bumps, spacing", program, limited)


def main() -> None:
    names = ["lens", "terrain", "start", "spacing"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the bumpfit to time")
    parser.add_argument("other", type=Path, help="the bumpfit to compare it with")
    parser.add_argument("--picture", type=Path, help="the picture of the lens")
    parser.add_argument("--jobs", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    show("job", "program", "seconds", "of them optimizing", "processor seconds", "MB", "score")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        jobs = Jobs(Path(folder), arguments.program, arguments.other, arguments.picture)
        for name in arguments.jobs:
            getattr(jobs, name)()


if __name__ == "__main__":
    main()
