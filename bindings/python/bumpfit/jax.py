"""The field as a layer of JAX, with or without `jax.jit`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental.buffer_callback import buffer_callback
from jax.typing import ArrayLike

from ._field import ARGUMENTS, Field, native_of

__all__ = ["heights"]

_DLPACK_CPU = 1


def _stream(context: Any, out: Any) -> int | None:
    return None if out.__dlpack_device__()[0] == _DLPACK_CPU else context.stream


def _call(callback: Any, shapes: Any, *arrays: Any) -> Any:
    """The callback works on XLA's own buffers, so nothing is copied or leaves its device."""
    return buffer_callback(callback, shapes, vmap_method="sequential")(*arrays)


def _floats(shape: Sequence[int]) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, jnp.float32)


@partial(jax.jit, static_argnums=0)
def _forward(field: Field, bumps: tuple[jax.Array, ...]) -> jax.Array:
    def fill(context: Any, out: Any, *buffers: Any) -> None:
        native_of(field).heights(buffers, out, _stream(context, out))

    return _call(fill, _floats((field.point_count,)), *bumps)


@partial(jax.jit, static_argnums=0)
def _pull_back(field: Field, bumps: tuple[jax.Array, ...], gradient: jax.Array) -> Any:
    def fill(context: Any, out: Any, by_height: Any, *buffers: Any) -> None:
        native_of(field).pull_back(by_height, buffers, out, _stream(context, by_height))

    results = _call(fill, [_floats(array.shape) for array in bumps], gradient, *bumps)
    return tuple(result.astype(array.dtype) for result, array in zip(results, bumps, strict=True))


def _reported(function: Any, field: Field, *arguments: Any) -> Any:
    """Outside `jax.jit` a bad value raises at once and as a ValueError, which XLA would wrap."""
    try:
        result = function(field, *arguments)
        return jax.block_until_ready(result)
    except jax.errors.JaxRuntimeError as error:
        _, found, message = str(error).rpartition("ValueError: ")
        if not found:
            raise
        raise ValueError(message.strip()) from None


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _heights(field: Field, bumps: tuple[jax.Array, ...]) -> Any:
    return _reported(_forward, field, bumps)


_heights.defvjp(
    lambda field, bumps: (_reported(_forward, field, bumps), bumps),
    lambda field, bumps, gradient: (_reported(_pull_back, field, bumps, gradient),),
)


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
    """
    given = (centers, amplitudes, radii, 0.0 if angles is None else angles)
    bumps = tuple(_array(name, value) for name, value in zip(ARGUMENTS, given, strict=True))
    native_of(field).check_shapes([array.shape for array in bumps])
    return _heights(field, bumps)
