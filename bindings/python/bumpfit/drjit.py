"""The layers in Dr.Jit, and so in Mitsuba 3.

They have first derivatives in reverse mode, by every array. Forward mode raises. They evaluate
their arguments, so they cannot lie inside a symbolic loop or a frozen function.
"""

import sys
from typing import Any

import drjit as dr

from ._arrays import numbers
from ._caustic import Caustic, render_call
from ._field import Field, field_call
from ._layer import Call, Layer

__all__ = ["heights", "render", "surface"]


def _refuse_recording() -> None:
    """Dr.Jit cannot record a call of ours, and would end the process over it."""
    if dr.flag(dr.JitFlag.FreezingScope) or dr.flag(dr.JitFlag.SymbolicScope):
        raise RuntimeError(
            "bumpfit.drjit cannot run in a frozen function or a symbolic loop; "
            "call it outside, and pass its result in"
        )


def _evaluate(*arrays: Any) -> None:
    """Dr.Jit does not name its stream, so its work is waited for, and so is ours."""
    dr.make_opaque(arrays)
    dr.sync_thread()


class _Join(dr.CustomOp):
    """It joins results that are computed already to the tensors that they came from."""

    def eval(self, layer: Layer, inputs: list[Any], out: list[Any]) -> list[Any]:
        self.layer = layer
        self.inputs = dr.detach(inputs, preserve_type=False)
        return [dr.diff_array_t(type(tensor))(tensor) for tensor in out]

    def forward(self) -> None:
        raise NotImplementedError("bumpfit has no forward-mode derivative")

    def backward(self) -> None:
        _refuse_recording()
        gradients = dr.detach(self.grad_out(), preserve_type=False)
        out = [dr.empty(dr.float32_array_t(type(tensor)), tensor.shape) for tensor in self.inputs]
        _evaluate(gradients, self.inputs, out)
        self.layer._native.pull_back(self.inputs, gradients, out, None)
        kinds = (dr.diff_array_t(type(tensor)) for tensor in self.inputs)
        self.set_grad_in("inputs", [kind(own) for kind, own in zip(kinds, out, strict=True)])

    def name(self) -> str:
        return "bumpfit.drjit"


def _tensor(name: str, value: Any, tensor: Any, first: str) -> Any:
    """Returns a differentiable tensor, which lies in memory as the native module wants it."""
    if not dr.is_jit_v(value):
        array = numbers(name, value).astype("float32")
        return tensor(dr.array_t(tensor)(array.ravel()), array.shape)
    if dr.backend_v(value) != dr.backend_v(tensor):
        raise ValueError(f"{name}: is on another device than the {first}")
    if dr.type_v(value) not in (dr.VarType.Float32, dr.VarType.Float64):
        raise ValueError(f"{name}: must hold float32 or float64, but is a {type(value).__name__}")
    if dr.type_v(value) == dr.VarType.Float64:
        tensor = dr.float64_array_t(tensor)
    shape = value.shape if dr.is_tensor_v(value) else dr.shape(value)
    if shape is None:
        raise ValueError(f"{name}: its components differ in width")
    flat = dr.array_t(tensor)(value.array if dr.is_tensor_v(value) else dr.ravel(value))
    return tensor(flat, shape if dr.is_tensor_v(value) else shape[::-1])


def _apply(call: Call) -> list[Any]:
    """Returns a tensor for each result, on the first argument's back end."""
    _refuse_recording()
    first, leader = next(iter(call.arguments.items()))
    if not dr.is_jit_v(leader):
        raise ValueError(f"{first}: must be an array of Dr.Jit, but is a {type(leader).__name__}")
    leaf = dr.float32_array_t(dr.leaf_t(leader))
    tensor = sys.modules[dr.diff_array_t(leaf).__module__].TensorXf
    inputs = [_tensor(name, value, tensor, first) for name, value in call.arguments.items()]
    # Dr.Jit would wrap an error from inside its operation, so the forward pass runs out here.
    values = dr.detach(inputs, preserve_type=False)
    out = [dr.empty(dr.float32_array_t(type(values[0])), shape) for shape in call.shapes]
    _evaluate(values, out)
    call.layer._native.forward(values, out, None)
    is_differentiable = any(dr.is_diff_v(value) for value in call.arguments.values())
    results: list[Any] = dr.custom(_Join, call.layer, inputs, out) if is_differentiable else out
    return results


def heights(
    field: Field,
    centers: Any,
    amplitudes: Any,
    radii: Any,
    angles: Any = None,
    *,
    table: Any = None,
    conics: Any = None,
) -> Any:
    """Returns `field.heights(...)` as a `Float` of width V, on the centers' back end.

    `centers` is an `Array2f` or a `Point2f` of width K. The others are each a `Float` or a number,
    and elliptical radii are an `Array2f`. Their float64 forms are read without rounding.
    """
    call = field_call(field, centers, amplitudes, radii, angles, table, conics, has_slopes=False)
    return _apply(call)[0].array


def surface(
    field: Field,
    centers: Any,
    amplitudes: Any,
    radii: Any,
    angles: Any = None,
    *,
    table: Any = None,
    conics: Any = None,
) -> tuple[Any, Any]:
    """Returns `field.surface(...)` as a `Float` and an `Array2f` of width V. See `heights`."""
    call = field_call(field, centers, amplitudes, radii, angles, table, conics, has_slopes=True)
    own, slopes = _apply(call)
    return own.array, dr.unravel(sys.modules[type(slopes).__module__].Array2f, slopes.array)


def render(caustic: Caustic, heights: Any) -> Any:
    """Returns `caustic.render(heights)` as a `TensorXf`. The heights are a `Float` of width V."""
    return _apply(render_call(caustic, heights))[0]
