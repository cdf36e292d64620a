"""The height field on a fixed set of points."""

import itertools
import json
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Doubles, doubles, is_on_gpu, numbers, require_rows
from ._config import plain

Profile = str | Mapping[str, Any] | Callable[[Any], Any]

ARGUMENTS = ("centers", "amplitudes", "radii", "angles")


class Gradient(NamedTuple):
    """A loss's gradient by each argument of `Field.heights`, in that argument's shape."""

    centers: Any
    amplitudes: Any
    radii: Any
    angles: Any
    """It is per degree, and None if no angles were given."""


def _on_arrays(profile: Callable[[Any], Any]) -> Callable[[Doubles], Doubles]:
    def values_at(rho: Doubles) -> Doubles:
        with np.errstate(all="ignore"):
            try:
                values = profile(rho)
            except (TypeError, ValueError):
                # A function with math.exp or an `if` in it takes one number at a time.
                values = [profile(one) for one in rho]
        array = numbers("profile", values, "biuf")
        if array.shape not in ((), rho.shape):
            raise ValueError(f"profile: must return a value for each rho, but gave {array.shape}")
        return doubles(np.broadcast_to(array, rho.shape))

    return values_at


def _crossing(name: str, value: Any, stream: int | None) -> Any:
    """Returns the array where it lies or, if the native module cannot read that, as doubles."""
    if is_on_gpu(value):
        # DLPack calls CUDA's default stream 1. The producer makes the named stream wait for it.
        return value.__dlpack__(stream=stream or 1)
    array = numbers(name, value)
    is_readable = array.dtype in (np.float32, np.float64) and array.flags.aligned
    return array if is_readable else doubles(array)


def _output(out: Any, stream: int | None) -> Any:
    if is_on_gpu(out):
        return _crossing("out", out, stream)
    if not isinstance(out, np.ndarray) or not (out.flags.writeable and out.flags.aligned):
        raise ValueError("out: must be a NumPy array that can be written, or an array on the GPU")
    return out


def _needs_doubles(places: Doubles) -> bool:
    """Returns whether float32 would move a center by a hundredth of the points' spacing."""
    spacing = np.ptp(places, axis=0).max() / np.sqrt(len(places))
    rounding = np.abs(places).max() * float(np.finfo(np.float32).eps) / 2
    return bool(0 < spacing < 100 * rounding)


class Field:
    """The heights that radial bumps give to a fixed set of points, and their pull-back.

    A bump adds amplitude * profile(rho), where rho is the distance from its center in radii.
    A field keeps nothing between calls, and may be shared between threads.

    Args:
        points: The shape is (V, 2), and the order is free. A regular grid is fastest.
        profile: A name as in a config, such as "gaussian" or "spherical_cap"; a config's
            {"table": ...} or {"expression": ..., "reach": ...}; or any function of rho. A
            function is tabulated once, so nothing inside it gets a gradient.
        reduce: Bumps that overlap combine by "sum", "max" or "min".
        device: "cpu" or "cuda".
        reach: A function counts as 0 from this rho on. The default is 1.

    Raises:
        ValueError: An argument is bad, here or in any method.
        RuntimeError: The device is missing.
    """

    # PyTorch's operators take only tensors and numbers, so they name a field by its key.
    _by_key: ClassVar["weakref.WeakValueDictionary[int, Field]"] = weakref.WeakValueDictionary()
    _keys: ClassVar[Iterator[int]] = itertools.count()

    def __init__(
        self,
        points: ArrayLike,
        profile: Profile = "gaussian",
        reduce: str = "sum",
        device: str = "cpu",
        *,
        reach: float | None = None,
    ) -> None:
        places = numbers("points", points)
        require_rows("points", places, "V", 2)
        if reach is not None and not callable(profile):
            raise ValueError("reach: goes only with a profile that is a function")
        function = _on_arrays(profile) if callable(profile) else None
        if function:
            # The native module takes the function in place of this expression.
            profile = {"expression": "", "reach": 1 if reach is None else reach}
        keys = json.dumps(plain({"profile": profile, "reduce": reduce}, "field"))
        precision = float(np.finfo(np.float32).eps) if places.dtype == np.float32 else 0
        self._native = _core.Field(doubles(places), precision, keys, function, str(device))
        self._middle = tuple((places.min(axis=0) / 2 + places.max(axis=0) / 2).tolist())
        self._needs_doubles = not precision and _needs_doubles(doubles(places))
        self._key = next(Field._keys)
        Field._by_key[self._key] = self
        self.point_count: int = len(places)
        self.device: str = str(device)
        for warning in self._native.warnings:
            warnings.warn(warning, stacklevel=2)

    def __repr__(self) -> str:
        return f"<bumpfit.Field of {self.point_count} points on {self.device}>"

    def __deepcopy__(self, _memo: object) -> "Field":
        """A field never changes, so the copies of a model may share it."""
        return self

    def heights(
        self,
        centers: ArrayLike,
        amplitudes: ArrayLike,
        radii: ArrayLike,
        angles: ArrayLike | None = None,
        *,
        out: Any = None,
        stream: int | None = None,
    ) -> Any:
        """Returns the float32 heights, of shape (V,), in the points' order.

        Arrays of float32 or float64 are read where they lie, whatever their strides.

        Args:
            centers: The shape is (K, 2).
            amplitudes: The shape is (K,). Here and below, a scalar serves every bump.
            radii: The shape is (K,), or (K, 2) for elliptical bumps.
            angles: Each first radius is turned this many degrees counter-clockwise from +x.
            out: A contiguous float32 array to fill. Give one on the GPU to keep the heights
                there. The default is a new NumPy array.
            stream: The address of the CUDA stream to queue the work on. With none, the call
                uses the default stream and waits for its work.
        """
        given = (centers, amplitudes, radii, angles)
        result = np.empty(self.point_count, np.float32) if out is None else out
        self._native.heights(_bumps(given, stream), _output(result, stream), stream)
        return result

    def pull_back(
        self,
        height_gradient: ArrayLike,
        centers: ArrayLike,
        amplitudes: ArrayLike,
        radii: ArrayLike,
        angles: ArrayLike | None = None,
        *,
        out: Gradient | None = None,
        stream: int | None = None,
    ) -> Gradient:
        """Carries a loss's gradient by the heights, of shape (V,), back to the bumps.

        The other arguments are those of `heights`. `out` holds an array for each of the four.
        """
        given = (centers, amplitudes, radii, angles)
        bumps = _bumps(given, stream)
        wanted = list(out or (None,) * len(given))
        if len(wanted) != len(given):
            raise ValueError("out: must be a Gradient of four arrays")
        results = [
            np.empty(np.shape(argument), np.float32) if array is None else array  # type: ignore[arg-type]
            for array, argument in zip(wanted, given, strict=True)
        ]
        self._native.pull_back(
            _crossing("height_gradient", height_gradient, stream),
            bumps,
            [_output(array, stream) for array in results],
            stream,
        )
        return Gradient(*results)._replace(angles=None if angles is None else results[-1])


def _bumps(given: tuple[Any, ...], stream: int | None) -> list[Any]:
    values = (*given[:-1], 0.0 if given[-1] is None else given[-1])
    return [_crossing(name, value, stream) for name, value in zip(ARGUMENTS, values, strict=True)]


def native_of(field: Field) -> _core.Field:
    """The layers skip the conversions of `Field`, as their frameworks have done them."""
    if not isinstance(field, Field):
        raise ValueError(f"field: must be a bumpfit.Field, but is a {type(field).__name__}")
    return field._native
