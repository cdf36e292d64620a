"""The field as a layer of Dr.Jit, and so of Mitsuba 3."""

import sys
from typing import Any

import drjit as dr

from ._arrays import numbers
from ._field import ARGUMENTS, Field, native_of

__all__ = ["heights"]


def _refuse_recording() -> None:
    """Dr.Jit cannot record a call of ours, and would end the process over it."""
    if dr.flag(dr.JitFlag.FreezingScope) or dr.flag(dr.JitFlag.SymbolicScope):
        raise RuntimeError(
            "bumpfit.drjit.heights cannot run in a frozen function or a symbolic loop; "
            "call it outside, and pass the heights in"
        )


def _evaluate(*arrays: Any) -> None:
    """Dr.Jit does not name its stream, so its work is waited for, and so is ours."""
    dr.make_opaque(arrays)
    dr.sync_thread()


class _Heights(dr.CustomOp):
    """It joins heights that are computed already to the tensors that they came from."""

    def eval(self, field: Field, bumps: list[Any], out: Any) -> Any:
        self.field = field
        self.bumps = dr.detach(bumps, preserve_type=False)
        return dr.diff_array_t(type(out))(out)

    def forward(self) -> None:
        raise NotImplementedError("bumpfit has no forward-mode derivative")

    def backward(self) -> None:
        _refuse_recording()
        gradient = dr.detach(self.grad_out(), preserve_type=False)
        if dr.width(gradient) == 1:
            gradient = dr.repeat(gradient, self.field.point_count)
        out = [dr.empty(dr.float32_array_t(type(tensor)), tensor.shape) for tensor in self.bumps]
        _evaluate(gradient, self.bumps, out)
        native_of(self.field).pull_back(gradient, self.bumps, out, None)
        kinds = (dr.diff_array_t(type(tensor)) for tensor in self.bumps)
        self.set_grad_in("bumps", [kind(own) for kind, own in zip(kinds, out, strict=True)])

    def name(self) -> str:
        return "bumpfit.drjit.heights"


def _tensor(name: str, value: Any, tensor: Any) -> Any:
    """Returns a differentiable tensor, which lies in memory as the native module wants it."""
    if not dr.is_jit_v(value):
        array = numbers(name, value).astype("float32")
        return tensor(dr.array_t(tensor)(array.ravel()), array.shape)
    if dr.backend_v(value) != dr.backend_v(tensor):
        raise ValueError(f"{name}: is on another device than the centers")
    if dr.type_v(value) not in (dr.VarType.Float32, dr.VarType.Float64):
        raise ValueError(f"{name}: must hold float32 or float64, but is a {type(value).__name__}")
    if dr.type_v(value) == dr.VarType.Float64:
        tensor = dr.float64_array_t(tensor)
    shape = value.shape if dr.is_tensor_v(value) else dr.shape(value)
    if shape is None:
        raise ValueError(f"{name}: its components differ in width")
    flat = dr.array_t(tensor)(value.array if dr.is_tensor_v(value) else dr.ravel(value))
    return tensor(flat, shape if dr.is_tensor_v(value) else shape[::-1])


def heights(field: Field, centers: Any, amplitudes: Any, radii: Any, angles: Any = None) -> Any:
    """Returns `field.heights(...)` as a `Float` of width V, on the centers' back end.

    `centers` is an `Array2f` or a `Point2f` of width K. The others are each a `Float` or a number,
    and elliptical radii are an `Array2f`. Their float64 forms are read without rounding. It has
    first derivatives in reverse mode, by all four. Forward mode raises. It evaluates its arguments,
    so it cannot lie inside a symbolic loop or a frozen function.
    """
    native = native_of(field)
    _refuse_recording()
    if not dr.is_jit_v(centers):
        raise ValueError(f"centers: must be a Dr.Jit Array2f, but is a {type(centers).__name__}")
    leaf = dr.float32_array_t(dr.leaf_t(centers))
    tensor = sys.modules[dr.diff_array_t(leaf).__module__].TensorXf
    given = (centers, amplitudes, radii, 0.0 if angles is None else angles)
    bumps = [_tensor(name, value, tensor) for name, value in zip(ARGUMENTS, given, strict=True)]
    # Dr.Jit would wrap an error from inside its operation, so the forward pass runs out here.
    values = dr.detach(bumps, preserve_type=False)
    out = dr.empty(dr.float32_array_t(dr.array_t(values[0])), field.point_count)
    _evaluate(values, out)
    native.heights(values, out, None)
    is_differentiable = any(dr.is_diff_v(value) for value in given)
    return dr.custom(_Heights, field, bumps, out) if is_differentiable else out
