"""The height field on a fixed set of points."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Doubles, doubles, numbers, require_rows
from ._config import plain
from ._layer import Call, Layer, forward, pull_back

Profile = str | Mapping[str, Any] | Callable[[Any], Any]


class Gradient(NamedTuple):
    """A loss's gradient by each argument of `Field.heights`, in that argument's shape."""

    centers: Any
    amplitudes: Any
    radii: Any
    angles: Any
    """It is per degree, and None if no angles were given."""


class GradientWithTable(NamedTuple):
    """A `Gradient`, and that by each value of the table. The last value's is 0."""

    centers: Any
    amplitudes: Any
    radii: Any
    angles: Any
    table: Any


class GradientWithConics(NamedTuple):
    """A `Gradient`, and that by the conics."""

    centers: Any
    amplitudes: Any
    radii: Any
    angles: Any
    conics: Any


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


def _needs_doubles(places: Doubles) -> bool:
    """Returns whether float32 would move a center by a hundredth of the points' spacing."""
    spacing = np.ptp(places, axis=0).max() / np.sqrt(len(places))
    rounding = np.abs(places).max() * float(np.finfo(np.float32).eps) / 2
    return bool(0 < spacing < 100 * rounding)


class Field(Layer):
    """The heights that radial bumps give to a fixed set of points, and their pull-back.

    A bump adds amplitude * profile(rho), where rho is the distance from its center in radii.
    A field keeps nothing between calls, and may be shared between threads.

    Args:
        points: The shape is (V, 2), and the order is free. A regular grid is fastest.
        profile: A name as in a config, such as "spherical_cap"; a config's {"table": ...} or
            {"expression": ..., "reach": ...}; or any function of rho. The default is "gaussian".
            A function is tabulated once, so to learn a profile give each call a `table`.
        reduce: Bumps that overlap combine by "sum", "max" or "min".
        device: "cpu" or "cuda".
        reach: A function or a table ends at this rho. The default is 1. A field that has a reach
            and no profile needs a `table` in each call.

    Raises:
        ValueError: An argument is bad, here or in any method.
        RuntimeError: The device is missing.
    """

    def __init__(
        self,
        points: ArrayLike,
        profile: Profile | None = None,
        reduce: str = "sum",
        device: str = "cpu",
        *,
        reach: float | None = None,
    ) -> None:
        places = numbers("points", points)
        require_rows("points", places, "V", 2)
        self._needs_table = profile is None and reach is not None
        if profile is None:
            profile = {"table": [1, 0]} if self._needs_table else "gaussian"
        self._has_conics = isinstance(profile, str) and profile == "conic_cap"
        is_table = isinstance(profile, Mapping) and "table" in profile
        if reach is not None and not (callable(profile) or is_table):
            raise ValueError("reach: goes only with a profile that is a function or a table")
        stretch = numbers("reach", 1 if reach is None else reach)
        if stretch.shape != () or not 0 < stretch < np.inf:
            raise ValueError(f"reach: must be above 0 and finite, but is {reach}")
        function = _on_arrays(profile) if callable(profile) else None
        if function:
            # The native module takes the function in place of this expression.
            profile = {"expression": "", "reach": float(stretch)}
        keys = json.dumps(plain({"profile": profile, "reduce": reduce}, "field"))
        precision = float(np.finfo(np.float32).eps) if places.dtype == np.float32 else 0
        native = _core.Field(
            doubles(places), precision, keys, float(stretch), function, str(device)
        )
        super().__init__(native, str(device))
        self._middle = tuple((places.min(axis=0) / 2 + places.max(axis=0) / 2).tolist())
        self._needs_doubles = not precision and _needs_doubles(doubles(places))
        self.point_count: int = len(places)

    def __repr__(self) -> str:
        return f"<bumpfit.Field of {self.point_count} points on {self.device}>"

    def heights(
        self,
        centers: ArrayLike,
        amplitudes: ArrayLike,
        radii: ArrayLike,
        angles: ArrayLike | None = None,
        *,
        table: ArrayLike | None = None,
        conics: ArrayLike | None = None,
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
            table: Even samples of a profile from rho = 0 to the field's reach, ending with 0. A
                cubic spline with flat ends through them replaces the field's own profile.
            conics: Under "conic_cap", the conic constants, of shape (K,). The default is 0.
            out: A contiguous float32 array to fill. Give one on the GPU to keep the heights
                there. The default is a new NumPy array.
            stream: The address of the CUDA stream to queue the work on. With none, the call
                uses the default stream and waits for its work.
        """
        call = field_call(self, centers, amplitudes, radii, angles, table, conics, has_slopes=False)
        return forward(call, [out], stream)[0]

    def surface(
        self,
        centers: ArrayLike,
        amplitudes: ArrayLike,
        radii: ArrayLike,
        angles: ArrayLike | None = None,
        *,
        table: ArrayLike | None = None,
        conics: ArrayLike | None = None,
        out: tuple[Any, Any] | None = None,
        stream: int | None = None,
    ) -> tuple[Any, Any]:
        """Returns the heights, of shape (V,), and their derivatives by x and y, of shape (V, 2).

        Where bumps tie under "max" or "min", the slope is the mean of theirs. The arguments are
        those of `heights`, and `out` holds an array for each result.
        """
        call = field_call(self, centers, amplitudes, radii, angles, table, conics, has_slopes=True)
        heights, slopes = forward(call, out, stream)
        return heights, slopes

    def pull_back(
        self,
        height_gradient: ArrayLike,
        centers: ArrayLike,
        amplitudes: ArrayLike,
        radii: ArrayLike,
        angles: ArrayLike | None = None,
        *,
        slope_gradient: ArrayLike | None = None,
        table: ArrayLike | None = None,
        conics: ArrayLike | None = None,
        out: Gradient | GradientWithTable | GradientWithConics | None = None,
        stream: int | None = None,
    ) -> Any:
        """Carries a loss's gradient by the heights, of shape (V,), back to the bumps.

        With `slope_gradient`, of shape (V, 2), it is the pull-back of `surface`. The other
        arguments are those of `heights`. It returns a `Gradient` or, given a table or conics, a
        `GradientWithTable` or a `GradientWithConics`.
        `out` holds an array for each of their members.
        """
        gradients = {"height_gradient": height_gradient}
        if slope_gradient is not None:
            gradients["slope_gradient"] = slope_gradient
        call = field_call(
            self, centers, amplitudes, radii, angles, table, conics, len(gradients) > 1
        )
        results = pull_back(call, gradients, out, stream)
        if angles is None:
            results[3] = None
        if table is not None:
            return GradientWithTable(*results)
        return Gradient(*results) if conics is None else GradientWithConics(*results)


def field_call(
    field: Field,
    centers: Any,
    amplitudes: Any,
    radii: Any,
    angles: Any,
    table: Any,
    conics: Any,
    has_slopes: bool,
) -> Call:
    if not isinstance(field, Field):
        raise ValueError(f"field: must be a bumpfit.Field, but is a {type(field).__name__}")
    arguments = {"centers": centers, "amplitudes": amplitudes, "radii": radii}
    arguments["angles"] = 0.0 if angles is None else angles
    if conics is not None:
        if not field._has_conics:
            raise ValueError('conics: need a field with the profile "conic_cap"')
        arguments["conics"] = conics
    if table is not None:
        if field._has_conics:
            raise ValueError("table: cannot replace conic caps; use a field of another profile")
        arguments["table"] = table
    elif field._needs_table:
        raise ValueError("table: is needed, as the field has a reach and no profile of its own")
    return Call(field, arguments, field._shapes if has_slopes else field._shapes[:1])
