"""The field as a layer of PyTorch, in eager mode and under `torch.compile`."""

from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from ._field import ARGUMENTS, Field, native_of

__all__ = ["heights"]

_TAGS = (torch.Tag.cudagraph_unsafe,)


def _field(key: int) -> Field:
    if (field := Field._by_key.get(key)) is None:
        raise RuntimeError(
            "the bumpfit.Field is gone; keep it for as long as compiled code uses it"
        )
    return field


def _stream(*tensors: Tensor) -> int | None:
    on_gpu = any(tensor.is_cuda for tensor in tensors)
    return torch.cuda.current_stream(0).cuda_stream if on_gpu else None


def _capsules(*tensors: Tensor) -> list[Any]:
    return [to_dlpack(tensor) for tensor in tensors]


@torch.library.custom_op("bumpfit::heights", mutates_args=(), tags=_TAGS)
def _heights(
    key: int, count: int, centers: Tensor, amplitudes: Tensor, radii: Tensor, angles: Tensor
) -> Tensor:
    bumps = (centers, amplitudes, radii, angles)
    out = centers.new_empty(count, dtype=torch.float32)
    native_of(_field(key)).heights(_capsules(*bumps), to_dlpack(out), _stream(*bumps))
    return out


@_heights.register_fake
def _(_key: int, count: int, centers: Tensor, *_rest: Tensor) -> Tensor:
    return centers.new_empty(count, dtype=torch.float32)


def _gradients_like(*bumps: Tensor) -> tuple[Tensor, ...]:
    return tuple(tensor.new_empty(tensor.shape, dtype=torch.float32) for tensor in bumps)


@torch.library.custom_op("bumpfit::pull_back", mutates_args=(), tags=_TAGS)
def _pull_back(
    key: int, gradient: Tensor, centers: Tensor, amplitudes: Tensor, radii: Tensor, angles: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    bumps = (centers, amplitudes, radii, angles)
    out = _gradients_like(*bumps)
    native_of(_field(key)).pull_back(
        to_dlpack(gradient), _capsules(*bumps), _capsules(*out), _stream(gradient, *bumps)
    )
    return out[0], out[1], out[2], out[3]


@_pull_back.register_fake
def _(_key: int, _gradient: Tensor, *bumps: Tensor) -> tuple[Tensor, ...]:
    return _gradients_like(*bumps)


class _PullBack(torch.autograd.Function):
    """It lets `torch.func` through, and stops a second derivative."""

    generate_vmap_rule = True

    @staticmethod
    def forward(
        field: Field,
        gradient: Tensor,
        centers: Tensor,
        amplitudes: Tensor,
        radii: Tensor,
        angles: Tensor,
    ) -> Any:
        return _pull_back(field._key, gradient, centers, amplitudes, radii, angles)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        raise NotImplementedError("bumpfit has no second derivatives")


class _Heights(torch.autograd.Function):
    """With a rule on the operator itself, forward mode would silently give a tangent of 0."""

    generate_vmap_rule = True

    @staticmethod
    def forward(
        field: Field, centers: Tensor, amplitudes: Tensor, radii: Tensor, angles: Tensor
    ) -> Any:
        return _heights(field._key, field.point_count, centers, amplitudes, radii, angles)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.field, *bumps = inputs
        ctx.save_for_backward(*bumps)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return None, *_PullBack.apply(ctx.field, gradient, *ctx.saved_tensors)


def _tensor(name: str, value: Any, like: Any) -> Tensor:
    if isinstance(value, int | float) and isinstance(like, Tensor):
        return torch.full((), value, dtype=torch.float64, device=like.device)
    if not isinstance(value, Tensor):
        # Python's floats are doubles, which PyTorch would round.
        dtype = torch.float64 if isinstance(value, list | tuple) else None
        try:
            value = torch.as_tensor(value, dtype=dtype, device=getattr(like, "device", None))
        except (TypeError, ValueError, RuntimeError) as error:
            raise ValueError(f"{name}: must be a tensor: {error}") from error
    if value.dtype not in (torch.float32, torch.float64) or value.layout != torch.strided:
        raise ValueError(f"{name}: must be a dense tensor of float32 or float64, not {value.dtype}")
    if value.device.type not in ("cpu", "cuda"):
        raise ValueError(f"{name}: is on {value.device}, which is neither the CPU nor a CUDA GPU")
    return value


def heights(
    field: Field,
    centers: Tensor,
    amplitudes: Tensor | float,
    radii: Tensor | float,
    angles: Tensor | float | None = None,
) -> Tensor:
    """Returns `field.heights(...)` as a float32 tensor on the centers' device.

    It has first derivatives in reverse mode, by all four arguments. Any other derivative raises.
    """
    native_of(field)
    given = (centers, amplitudes, radii, 0.0 if angles is None else angles)
    bumps = [_tensor(name, value, centers) for name, value in zip(ARGUMENTS, given, strict=True)]
    return _Heights.apply(field, *bumps)
