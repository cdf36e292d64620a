"""The layers in JAX, with or without `jax.jit`.

They have first derivatives in reverse mode, by every array. Any other derivative raises. Under
`jax.jit` the values are not known until the call runs, so a NaN or a radius of 0 then raises JAX's
own runtime error, with the same message.
"""

import weakref
from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback
from jax.typing import ArrayLike

from . import _core
from ._arrays import is_on_gpu, numbers
from ._caustic import Caustic, render_call
from ._field import Field, field_call
from ._layer import Call, Layer, Shape

__all__ = ["heights", "render", "surface"]

# JAX keeps a jitted function's compiled code and static arguments for as long as the function
# lives. So each layer has functions of its own, which end with it.
_functions: weakref.WeakKeyDictionary[Layer, Any] = weakref.WeakKeyDictionary()


def _stream(context: Any, out: Any) -> int | None:
    return context.stream if is_on_gpu(out) else None


def _call(callback: Any, shapes: Sequence[Shape], *arrays: Any) -> Any:
    """The callback works on XLA's own buffers, so nothing is copied or leaves its device."""
    floats = [jax.ShapeDtypeStruct(shape, jnp.float32) for shape in shapes]
    return buffer_callback(callback, floats, vmap_method="sequential")(*arrays)


def _reported(function: Any, *arguments: Any) -> Any:
    """Outside `jax.jit` a bad value raises at once and as a ValueError, which XLA would wrap."""
    try:
        return jax.block_until_ready(function(*arguments))
    except jax.errors.JaxRuntimeError as error:
        _, found, message = str(error).rpartition("ValueError: ")
        if not found:
            raise
        raise ValueError(message.strip()) from None


def _make_function(native: _core.Layer) -> Any:
    """Returns function(origin, shapes, inputs). Any centers are given from that origin."""

    @partial(jax.jit, static_argnums=(0, 1))
    def forward(origin: Sequence[float], shapes: Sequence[Shape], inputs: Any) -> Any:
        def fill(context: Any, out: Any, *buffers: Any) -> None:
            native.forward(buffers, out, _stream(context, out[0]), origin)

        return _call(fill, shapes, *inputs)

    @partial(jax.jit, static_argnums=0)
    def pull_back(origin: Sequence[float], inputs: Any, gradients: Any) -> Any:
        def fill(context: Any, out: Any, buffers: Any, by_results: Any) -> None:
            native.pull_back(buffers, by_results, out, _stream(context, by_results[0]), origin)

        results = _call(fill, [array.shape for array in inputs], inputs, gradients)
        return [own.astype(array.dtype) for own, array in zip(results, inputs, strict=True)]

    function = jax.custom_vjp(lambda *given: _reported(forward, *given), (0, 1))
    function.defvjp(
        lambda origin, shapes, inputs: (_reported(forward, origin, shapes, inputs), inputs),
        lambda origin, _, inputs, gradients: (_reported(pull_back, origin, inputs, gradients),),
    )
    return function


def _shifted(field: Field, centers: Any) -> tuple[tuple[float, float], Any]:
    """Returns an origin, and the centers as seen from it, such that JAX's floats can hold them."""
    if jax.config.jax_enable_x64:
        return (0, 0), centers
    if not any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(centers)):
        array = numbers("centers", centers)
        if array.dtype == np.float64 and array.shape[1:] == (2,):
            return field._middle, array - field._middle
    elif field._needs_doubles:
        raise ValueError(
            "centers: JAX has rounded them to float32, which is too coarse this far from the "
            "origin; set jax_enable_x64, or move the points and the centers near the origin"
        )
    return (0, 0), centers


def _array(name: str, value: Any) -> jax.Array:
    try:
        array = jnp.asarray(float(value) if isinstance(value, int) else value)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: must be an array: {error}") from error
    if array.dtype not in (jnp.float32, jnp.float64):
        raise ValueError(f"{name}: must hold float32 or float64, but holds {array.dtype}")
    return array


def _apply(call: Call) -> list[jax.Array]:
    layer, arguments, origin = call.layer, dict(call.arguments), (0.0, 0.0)
    if isinstance(layer, Field):
        origin, arguments["centers"] = _shifted(layer, arguments["centers"])
    inputs = [_array(name, value) for name, value in arguments.items()]
    layer._native.check_shapes([array.shape for array in inputs])
    if layer not in _functions:
        _functions[layer] = _make_function(layer._native)
    results: list[jax.Array] = _functions[layer](origin, call.shapes, inputs)
    return results


def heights(
    field: Field,
    centers: ArrayLike,
    amplitudes: ArrayLike,
    radii: ArrayLike,
    angles: ArrayLike | None = None,
    *,
    table: ArrayLike | None = None,
    conics: ArrayLike | None = None,
) -> jax.Array:
    """Returns `field.heights(...)` as a float32 array of JAX.

    Without `jax_enable_x64`, JAX rounds its own arrays and all that it traces to float32. Such
    centers are refused if the points lie so far from the origin that this would show.
    """
    return _apply(
        field_call(field, centers, amplitudes, radii, angles, table, conics, has_slopes=False)
    )[0]


def surface(
    field: Field,
    centers: ArrayLike,
    amplitudes: ArrayLike,
    radii: ArrayLike,
    angles: ArrayLike | None = None,
    *,
    table: ArrayLike | None = None,
    conics: ArrayLike | None = None,
) -> tuple[jax.Array, jax.Array]:
    """Returns `field.surface(...)` as two float32 arrays of JAX. See `heights`."""
    call = field_call(field, centers, amplitudes, radii, angles, table, conics, has_slopes=True)
    own, slopes = _apply(call)
    return own, slopes


def render(caustic: Caustic, heights: ArrayLike) -> jax.Array:
    """Returns `caustic.render(heights)` as a float32 array of JAX."""
    return _apply(render_call(caustic, heights))[0]
