"""Conversions from whatever users give to NumPy, with errors that name the argument."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

# DLPack's devices kDLCPU and kDLCUDAHost. The second is pinned memory, which is the host's too.
_HOST_DEVICES = (1, 3)


def is_on_gpu(value: Any) -> bool:
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] not in _HOST_DEVICES


def numbers(name: str, value: Any, kinds: str = "iuf") -> NDArray[Any]:
    """Returns an array of one of NumPy's `kinds`, which is no copy if `value` is one already."""
    # Dr.Jit, unlike the other frameworks, would drop a gradient here and say nothing.
    is_attached = hasattr(value, "index_ad") and sys.modules["drjit"].grad_enabled(value)
    if is_attached or getattr(value, "requires_grad", False):
        raise ValueError(f"{name}: requires a gradient, which would be lost here; detach it")
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{name}: cannot be read as an array of numbers: {error}") from error
    if array.dtype.kind not in kinds:
        wanted = "real numbers" if "f" in kinds else "whole numbers"
        raise ValueError(f"{name}: must hold {wanted}, but holds {array.dtype}")
    if np.ma.is_masked(value):
        return np.where(value.mask, np.nan, array)
    return array


def doubles(array: NDArray[Any]) -> Doubles:
    """Returns the contiguous form that the native module copies from."""
    return np.require(array, np.float64, ["C", "A"])


def require_rows(name: str, array: NDArray[Any], letter: str, columns: int) -> None:
    """Requires the shape (`letter`, `columns`), and finite values."""
    if array.ndim != 2 or array.shape[1] != columns:
        raise ValueError(
            f"{name}: must have the shape ({letter}, {columns}), but has {array.shape}"
        )
    if not (is_finite := np.isfinite(array).all(axis=1)).all():
        raise ValueError(f"{name}: row {is_finite.argmin()} is not finite")
