"""What every layer has, and the one form of a call that NumPy and each framework carry out."""

import itertools
import warnings
import weakref
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from . import _core
from ._arrays import doubles, is_on_gpu, numbers

Shape = tuple[int, ...]


class Layer:
    """A differentiable function of arrays. It keeps nothing between calls."""

    # PyTorch's operators take only tensors and numbers, so they name a layer by its key.
    _by_key: ClassVar["weakref.WeakValueDictionary[int, Layer]"] = weakref.WeakValueDictionary()
    _keys: ClassVar[Iterator[int]] = itertools.count()

    def __init__(self, native: _core.Layer, device: str) -> None:
        self._native = native
        self._shapes = tuple(tuple(shape) for shape in native.output_shapes)
        self._key = next(Layer._keys)
        Layer._by_key[self._key] = self
        self.device: str = device
        for warning in native.warnings:
            warnings.warn(warning, stacklevel=3)

    def __deepcopy__(self, _memo: object) -> Self:
        """A layer never changes, so the copies of a model may share it."""
        return self


class Call(NamedTuple):
    """A layer with its arguments, in the native module's order, and the shapes of its results."""

    layer: Layer
    arguments: dict[str, Any]
    shapes: tuple[Shape, ...]


def _crossing(name: str, value: Any, stream: int | None) -> Any:
    """Returns the array where it lies or, if the native module cannot read that, as doubles."""
    if is_on_gpu(value):
        # DLPack calls CUDA's default stream 1. The producer makes the named stream wait for it.
        return value.__dlpack__(stream=stream or 1)
    array = numbers(name, value)
    is_readable = array.dtype in (np.float32, np.float64) and array.flags.aligned
    return array if is_readable else doubles(array)


def _crossings(named: dict[str, Any], stream: int | None) -> list[Any]:
    return [_crossing(name, value, stream) for name, value in named.items()]


def _output(out: Any, stream: int | None) -> Any:
    if is_on_gpu(out):
        return _crossing("out", out, stream)
    if not isinstance(out, np.ndarray) or not (out.flags.writeable and out.flags.aligned):
        raise ValueError("out: must be a NumPy array that can be written, or an array on the GPU")
    return out


def _results(out: Sequence[Any] | None, shapes: Sequence[Shape]) -> list[Any]:
    given = [None] * len(shapes) if out is None else list(out)
    if len(given) != len(shapes):
        raise ValueError(f"out: must hold {len(shapes)} arrays, but holds {len(given)}")
    return [
        np.empty(shape, np.float32) if array is None else array
        for array, shape in zip(given, shapes, strict=True)
    ]


def forward(call: Call, out: Sequence[Any] | None, stream: int | None) -> list[Any]:
    """Returns the results, in the arrays of `out` or else in new ones of NumPy."""
    results = _results(out, call.shapes)
    outputs = [_output(array, stream) for array in results]
    call.layer._native.forward(_crossings(call.arguments, stream), outputs, stream)
    return results


def pull_back(
    call: Call, gradients: dict[str, Any], out: Sequence[Any] | None, stream: int | None
) -> list[Any]:
    """Takes the gradient by each result, and returns that by each argument."""
    inputs = _crossings(call.arguments, stream)
    results = _results(out, [np.shape(value) for value in call.arguments.values()])
    outputs = [_output(array, stream) for array in results]
    call.layer._native.pull_back(inputs, _crossings(gradients, stream), outputs, stream)
    return results
