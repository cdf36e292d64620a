"""The field as a layer of JAX, with or without `jax.jit`."""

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
from ._field import ARGUMENTS, Field, native_of

__all__ = ["heights"]

# JAX keeps a jitted function's compiled code and static arguments for as long as the function
# lives. So each field has functions of its own, which end with it.
_layers: weakref.WeakKeyDictionary[Field, Any] = weakref.WeakKeyDictionary()


def _stream(context: Any, out: Any) -> int | None:
    return context.stream if is_on_gpu(out) else None


def _call(callback: Any, shapes: Any, *arrays: Any) -> Any:
    """The callback works on XLA's own buffers, so nothing is copied or leaves its device."""
    return buffer_callback(callback, shapes, vmap_method="sequential")(*arrays)


def _floats(shape: Sequence[int]) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, jnp.float32)


def _reported(function: Any, *arguments: Any) -> Any:
    """Outside `jax.jit` a bad value raises at once and as a ValueError, which XLA would wrap."""
    try:
        return jax.block_until_ready(function(*arguments))
    except jax.errors.JaxRuntimeError as error:
        _, found, message = str(error).rpartition("ValueError: ")
        if not found:
            raise
        raise ValueError(message.strip()) from None


def _make_layer(native: _core.Field, count: int) -> Any:
    """Returns heights(origin, bumps), whose centers are given from that origin."""

    @partial(jax.jit, static_argnums=0)
    def forward(origin: Sequence[float], bumps: tuple[jax.Array, ...]) -> jax.Array:
        def fill(context: Any, out: Any, *buffers: Any) -> None:
            native.heights(buffers, out, _stream(context, out), origin)

        return _call(fill, _floats((count,)), *bumps)

    @partial(jax.jit, static_argnums=0)
    def pull_back(origin: Sequence[float], bumps: tuple[jax.Array, ...], gradient: Any) -> Any:
        def fill(context: Any, out: Any, by_height: Any, *buffers: Any) -> None:
            native.pull_back(by_height, buffers, out, _stream(context, by_height), origin)

        results = _call(fill, [_floats(array.shape) for array in bumps], gradient, *bumps)
        return tuple(own.astype(array.dtype) for own, array in zip(results, bumps, strict=True))

    layer = jax.custom_vjp(lambda origin, bumps: _reported(forward, origin, bumps), (0,))
    layer.defvjp(
        lambda origin, bumps: (_reported(forward, origin, bumps), bumps),
        lambda origin, bumps, gradient: (_reported(pull_back, origin, bumps, gradient),),
    )
    return layer


def _shifted(field: Field, centers: Any) -> tuple[Sequence[float], Any]:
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


def heights(
    field: Field,
    centers: ArrayLike,
    amplitudes: ArrayLike,
    radii: ArrayLike,
    angles: ArrayLike | None = None,
) -> jax.Array:
    """Returns `field.heights(...)` as a float32 array of JAX.

    It has first derivatives in reverse mode, by all four arguments. Any other derivative raises.
    Under `jax.jit` the values are not known until the call runs, so a NaN or a radius of 0 then
    raises JAX's own runtime error, with the same message.

    Without `jax_enable_x64`, JAX rounds its own arrays and all that it traces to float32. Such
    centers are refused if the points lie so far from the origin that this would show.
    """
    native = native_of(field)
    origin, centers = _shifted(field, centers)
    given = (centers, amplitudes, radii, 0.0 if angles is None else angles)
    bumps = tuple(_array(name, value) for name, value in zip(ARGUMENTS, given, strict=True))
    native.check_shapes([array.shape for array in bumps])
    if field not in _layers:
        _layers[field] = _make_layer(native, field.point_count)
    return _layers[field](origin, bumps)
