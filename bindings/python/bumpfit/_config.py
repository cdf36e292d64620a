"""Takes a config apart into its JSON and the arrays and functions that JSON cannot hold."""

import json
import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Doubles, doubles, numbers, require_rows

MeshArrays = tuple[Doubles, NDArray[np.uint32]]
LossFunction = Callable[[Doubles], tuple[Any, Any]]


def plain(value: Any, key: str) -> Any:
    """Returns a copy made of JSON's types. `key` is the value's dotted place, for messages."""
    if isinstance(value, Mapping):
        return {str(k): plain(v, f"{key}.{k}".lstrip(".")) for k, v in value.items()}
    if isinstance(value, np.void) and value.dtype.names:
        return plain({name: value[name] for name in value.dtype.names}, key)
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0):
        return [plain(item, f"{key}.{i}") for i, item in enumerate(value)]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{key}: must be finite, but is {value}")
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "__array__"):
        return plain(numbers(key, value, "biuf").tolist(), key)
    raise ValueError(f"{key}: a config cannot hold a {type(value).__name__} here")


def _mesh_arrays(key: str, pair: tuple[Any, Any]) -> MeshArrays:
    vertices = numbers(f"{key}: vertices", pair[0])
    require_rows(f"{key}: vertices", vertices, "V", 3)
    if len(vertices) == 0:
        raise ValueError(f"{key}: has no vertices")
    if pair[1] is None or np.size(pair[1]) == 0:
        return vertices.astype(np.float64, order="C"), np.empty((0, 3), np.uint32)
    faces = numbers(f"{key}: faces", pair[1], "iu")
    if faces.ndim != 2 or faces.shape[1] < 3:
        raise ValueError(
            f"{key}: faces: must have the shape (F, 3) or wider, but has {faces.shape}"
        )
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError(f"{key}: faces: must count the vertices from 0 to {len(vertices) - 1}")
    return vertices.astype(np.float64, order="C"), faces.astype(np.uint32, order="C")


def _ply(vertices: Doubles, faces: NDArray[np.uint32]) -> bytes:
    """A binary PLY keeps every bit, which the reader of OBJ does not."""
    axes = "".join(f"property double {axis}\n" for axis in "xyz")
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}\n{axes}"
        f"element face {len(faces)}\nproperty list uint uint vertex_indices\nend_header\n"
    )
    return header.encode() + vertices.tobytes() + np.insert(faces, 0, faces.shape[1], 1).tobytes()


def _is_mesh(value: Any) -> bool:
    """Tells a pair (vertices, faces) from a matrix of two rows, whose first item is flat."""
    if not isinstance(value, tuple | list) or len(value) != 2:
        return False
    return getattr(value[0], "ndim", None) == 2 or np.ndim(np.array(value[0], object)) == 2


def _checked(key: str, function: LossFunction) -> Callable[[Doubles], tuple[float, Doubles]]:
    def call(heights: Doubles) -> tuple[float, Doubles]:
        shape = heights.shape
        answer = function(heights)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise ValueError(f"{key}: must return a pair (value, gradient)")
        value = numbers(f"{key}: its value", answer[0])
        gradient = numbers(f"{key}: its gradient", answer[1])
        if value.size != 1 or gradient.shape != shape:
            raise ValueError(
                f"{key}: must return one number and a gradient of the shape {shape}, "
                f"but gave the shapes {value.shape} and {gradient.shape}"
            )
        return float(value.item()), doubles(gradient)

    return call


def _shallow(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else value


class Config:
    """A config's own copy of what it was given. Each array goes by the dotted key that held it."""

    def __init__(self, config: str | os.PathLike[str] | Mapping[str, Any]) -> None:
        self.file = None
        self.text = ""
        self.inputs: dict[str, NDArray[Any] | MeshArrays] = {}
        self.functions: dict[int, LossFunction] = {}
        if isinstance(config, Mapping):
            self.text = json.dumps(plain(self._without_inputs(dict(config)), ""))
        elif isinstance(config, str | os.PathLike):
            self.file = Path(config).absolute()
        else:
            raise ValueError(f"config: must be a path or a dict, but is a {type(config).__name__}")

    def given(self) -> _core.Given:
        """Returns the arrays and functions in the native module's form."""
        given = _core.Given()
        for key, value in self.inputs.items():
            if isinstance(value, tuple):
                given.add_mesh(key, *value)
            else:
                given.add_array(key, doubles(value), value.dtype.kind, value.dtype.itemsize)
        for k, function in self.functions.items():
            given.add_function(k, _checked(f"losses.{k}.function", function))
        return given

    def save_inputs(self, folder: Path) -> dict[str, Path]:
        """Writes each array to a file that the command reads to the same bits."""
        saved = {}
        for key, value in self.inputs.items():
            if isinstance(value, tuple):
                saved[key] = folder / f"{key}.ply"
                saved[key].write_bytes(_ply(*value))
            elif key != "field.detail.file":  # A result has a detail of its own.
                saved[key] = folder / f"{key}.npy"
                np.save(saved[key], value)
        return saved

    def restore(self, config: dict[str, Any]) -> None:
        """Puts the arrays and functions back into a result's config."""
        for key, value in self.inputs.items():
            *path, last = key.split(".")
            holder: Any = config
            for part in path:
                holder = holder[int(part) if part.isdigit() else part]
            name, holder[last] = holder[last], value
            # A target that is a mesh also serves as the mesh, if the config has none.
            if isinstance(implied := config["mesh"].get("file"), str) and implied == name:
                config["mesh"]["file"] = value
        for k, function in self.functions.items():
            config["losses"][k]["function"] = function

    def _without_inputs(self, config: dict[str, Any]) -> dict[str, Any]:
        for key in ("mesh", "field", "bumps"):
            if key in config:
                config[key] = _shallow(config[key])
        if _is_mesh(config.get("mesh")):
            config["mesh"] = {"file": config["mesh"]}
        self._take(config.get("mesh"), "mesh", "file")
        self._take(config.get("bumps"), "bumps", "file")
        if isinstance(field := config.get("field"), dict) and "detail" in field:
            field["detail"] = _shallow(field["detail"])
            self._take(field["detail"], "field.detail", "file")
        if isinstance(config.get("losses"), list | tuple):
            config["losses"] = [_shallow(loss) for loss in config["losses"]]
            for k, loss in enumerate(config["losses"]):
                if isinstance(loss, dict):
                    self._take_loss(loss, k)
        return config

    def _take_loss(self, loss: dict[str, Any], k: int) -> None:
        self._take(loss, f"losses.{k}", "target")
        self._take(loss, f"losses.{k}", "mask")
        target = self.inputs.get(f"losses.{k}.target")
        # Such an array is what a reader makes of a PNG or a JPEG, so it is coded as they are.
        is_decoded = isinstance(target, np.ndarray) and target.dtype in (np.uint8, np.uint16)
        if is_decoded and loss.get("type") in ("caustic", "relief"):
            loss.setdefault("encoding", "srgb")
        if "function" in loss:
            if not callable(loss["function"]):
                raise ValueError(f"losses.{k}.function: must be a function of the heights")
            self.functions[k] = loss.pop("function")

    def _take(self, holder: Any, place: str, member: str) -> None:
        """Replaces an array by its key, and a path by one that outlasts a change of folder."""
        if not isinstance(holder, dict) or (value := holder.get(member)) is None:
            return
        key = f"{place}.{member}"
        if isinstance(value, str | os.PathLike):
            holder[member] = Path(value).absolute() if os.fspath(value) else ""
        elif place != "bumps":
            is_mesh = _is_mesh(value)
            self.inputs[key] = (
                _mesh_arrays(key, value) if is_mesh else numbers(key, value, "biuf").copy()
            )
            holder[member] = key
