"""The native module. It is private, and its sources are the C++ files of bindings/python."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Doubles = NDArray[np.float64]

version: str
has_cuda: bool

class Layer:
    @property
    def warnings(self) -> list[str]: ...
    @property
    def output_shapes(self) -> list[list[int]]: ...
    def check_shapes(self, shapes: Sequence[Sequence[int]], /) -> None: ...
    def forward(
        self,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        stream: int | None,
        /,
        origin: Sequence[float] = ...,
    ) -> None: ...
    def pull_back(
        self,
        inputs: Sequence[Any],
        by_outputs: Sequence[Any],
        by_inputs: Sequence[Any],
        stream: int | None,
        /,
        origin: Sequence[float] = ...,
    ) -> None: ...

class Field(Layer):
    def __init__(
        self,
        points: _Doubles,
        precision: float,
        keys: str,
        reach: float,
        function: Callable[[_Doubles], _Doubles] | None,
        device: str,
        /,
    ) -> None: ...

class Caustic(Layer):
    def __init__(self, config: str, given: Given, device: str, /) -> None: ...
    def points(self) -> _Doubles: ...

class Given:
    def add_array(self, name: str, values: _Doubles, kind: str, size: int, /) -> None: ...
    def add_mesh(self, name: str, vertices: _Doubles, faces: NDArray[np.uint32], /) -> None: ...
    def add_function(
        self, loss: int, function: Callable[[_Doubles], tuple[float, _Doubles]], /
    ) -> None: ...

class Job:
    def __init__(self, file: Path | None, text: str, given: Given, fits: bool, /) -> None: ...
    def check_folder(self, folder: Path, /) -> None: ...
    def run(
        self,
        device: str,
        on_step: Callable[[int, int, float, list[float], _Doubles | None], bool],
        sees_every_step: bool,
        /,
    ) -> None: ...
    def check(self) -> str: ...
    def write(self, folder: Path, saved: dict[str, Path], /) -> str: ...
    def preview(self) -> bytes: ...
    def remarks(self) -> list[bytes]: ...
    def config(self) -> str: ...
    def bumps(self) -> _Doubles: ...
    def detail(self) -> _Doubles | None: ...
    def vertices(self) -> _Doubles: ...
    def faces(self) -> NDArray[np.int32]: ...
