"""What a job gives."""

import json
import os
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Doubles
from ._config import Config

Bumps = np.recarray[Any, Any]


def bumps_of(table: Doubles) -> Bumps:
    """Names the columns of the native module's table, whose seventh marks the elliptical bumps."""
    radii = table[:, 3:5] if table[:, 6].any() else table[:, 3]
    columns = {"center": table[:, :2], "amplitude": table[:, 2], "radius": radii}
    columns["angle"] = table[:, 5]
    columns["conic"] = table[:, 7]
    bumps: Bumps = np.recarray(len(table), [(k, float, v.shape[1:]) for k, v in columns.items()])
    for name, column in columns.items():
        bumps[name] = column
    return bumps


class Result:
    """A finished job, as `optimize` and `apply` return it. A notebook shows its preview."""

    report: dict[str, Any]
    """What report.json holds. The figures of the exports are there once they are written."""

    def __init__(self, job: _core.Job, given: Config, output: Path | None) -> None:
        self._job = job
        self._given = given
        self._warned: set[str] = set()
        self._take_report(job.check() if output is None else self._write(output), depth=5)

    @cached_property
    def vertices(self) -> Doubles:
        """The displaced mesh's vertices, of shape (V, 3), in the order of surface.obj."""
        return self._job.vertices()

    @cached_property
    def faces(self) -> NDArray[np.int32]:
        """Its triangles, of shape (F, 3). Polygons are split, and a point cloud has none."""
        return self._job.faces()

    @cached_property
    def bumps(self) -> Bumps:
        """A record for each bump, with its `center`, `amplitude`, `radius`, `angle` and `conic`.

        So `bumps.center` has the shape (K, 2). `bumps.radius` has it too if any is elliptical.
        """
        return bumps_of(self._job.bumps())

    @cached_property
    def config(self) -> dict[str, Any]:
        """What result.json holds, with the arrays and functions that were given.

        `apply` and `optimize` take it as it is.
        """
        config: dict[str, Any] = json.loads(self._job.config())
        self._given.restore(config)
        if (detail := self._job.detail()) is not None:
            config["field"]["detail"]["file"] = detail
        return config

    @property
    def remarks(self) -> list[str]:
        """What the command would have printed beside its warnings."""
        return [os.fsdecode(remark) for remark in self._job.remarks()]

    @cached_property
    def preview(self) -> bytes:
        """The bytes of preview.png."""
        return self._job.preview()

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Writes the command's output files, and beside them any arrays that the config held.

        Raises:
            RunFailedError: The result has failed, so the part is not among the files.
        """
        self._take_report(self._write(Path(folder)), depth=3)
        if self.report["failures"]:
            raise RunFailedError(self)

    def _write(self, folder: Path) -> str:
        self._job.check_folder(folder)
        return self._job.write(folder, self._given.save_inputs(folder.absolute()))

    def _take_report(self, text: str, depth: int) -> None:
        self.report = json.loads(text)
        for warning in self.report["warnings"]:
            if warning not in self._warned:
                self._warned.add(warning)
                warnings.warn(warning, stacklevel=depth)

    def _repr_png_(self) -> bytes:
        return self.preview

    def __repr__(self) -> str:
        counts = "{vertices} vertices, {bumps} bumps, {steps} steps".format(**self.report)
        return f"<bumpfit.Result of {counts}>"


class RunFailedError(RuntimeError):
    """The result is not what the config asked. The command would exit with 1."""

    result: Result
    """Its report lists the failures, and its config goes on from here."""

    def __init__(self, result: Result) -> None:
        super().__init__("\n".join(result.report["failures"]))
        self.result = result
