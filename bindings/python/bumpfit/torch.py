"""The layers in PyTorch, in eager mode and under `torch.compile`.

They have first derivatives in reverse mode, by every array. Any other derivative raises.
"""

from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from . import _core
from ._caustic import Caustic, render_call
from ._field import Field, field_call
from ._layer import Call, Layer

__all__ = ["heights", "render", "surface"]

_TAGS = (torch.Tag.cudagraph_unsafe,)


def _native(key: int) -> _core.Layer:
    if (layer := Layer._by_key.get(key)) is None:
        raise RuntimeError(
            "the bumpfit.Field or Caustic is gone; keep it for as long as compiled code uses it"
        )
    return layer._native


def _stream(tensors: list[Tensor]) -> int | None:
    on_gpu = any(tensor.is_cuda for tensor in tensors)
    return torch.cuda.current_stream(0).cuda_stream if on_gpu else None


def _capsules(tensors: list[Tensor]) -> list[Any]:
    return [to_dlpack(tensor) for tensor in tensors]


def _results(_key: int, rows: int, columns: list[int], inputs: list[Tensor]) -> list[Tensor]:
    """An operator takes no list of shapes, so 0 columns stand for a vector."""
    shapes = [(rows, own) if own else (rows,) for own in columns]
    return [inputs[0].new_empty(shape, dtype=torch.float32) for shape in shapes]


def _gradients(_key: int, inputs: list[Tensor], _by_results: list[Tensor]) -> list[Tensor]:
    return [tensor.new_empty(tensor.shape, dtype=torch.float32) for tensor in inputs]


@torch.library.custom_op("bumpfit::forward", mutates_args=(), tags=_TAGS)
def _forward(key: int, rows: int, columns: list[int], inputs: list[Tensor]) -> list[Tensor]:
    out = _results(key, rows, columns, inputs)
    _native(key).forward(_capsules(inputs), _capsules(out), _stream(inputs))
    return out


@torch.library.custom_op("bumpfit::pull_back", mutates_args=(), tags=_TAGS)
def _pull_back(key: int, inputs: list[Tensor], by_results: list[Tensor]) -> list[Tensor]:
    out = _gradients(key, inputs, by_results)
    stream = _stream(inputs + by_results)
    _native(key).pull_back(_capsules(inputs), _capsules(by_results), _capsules(out), stream)
    return out


_forward.register_fake(_results)
_pull_back.register_fake(_gradients)


def _run(function: Any, layer: Layer, results: int, *tensors: Tensor) -> Any:
    """The compiler inlines a function that needs no gradient, and then miscounts its `*tensors`."""
    is_tracked = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)
    if torch.compiler.is_compiling() and not is_tracked:
        return function.forward(layer, results, *tensors)
    return function.apply(layer, results, *tensors)


class _PullBack(torch.autograd.Function):
    """It lets `torch.func` through, and stops a second derivative."""

    generate_vmap_rule = True

    @staticmethod
    def forward(layer: Layer, results: int, *tensors: Tensor) -> Any:
        return tuple(_pull_back(layer._key, list(tensors[results:]), list(tensors[:results])))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        raise NotImplementedError("bumpfit has no second derivatives")


class _Forward(torch.autograd.Function):
    """With a rule on the operator itself, forward mode would silently give a tangent of 0."""

    generate_vmap_rule = True

    @staticmethod
    def forward(layer: Layer, results: int, *inputs: Tensor) -> Any:
        columns = [shape[1] if len(shape) > 1 else 0 for shape in layer._shapes[:results]]
        return tuple(_forward(layer._key, layer._shapes[0][0], columns, list(inputs)))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.layer, _, *tensors = inputs
        ctx.save_for_backward(*tensors)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return (
            None,
            None,
            *_run(_PullBack, ctx.layer, len(gradients), *gradients, *ctx.saved_tensors),
        )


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


def _apply(call: Call) -> Any:
    first = next(iter(call.arguments.values()))
    inputs = [_tensor(name, value, first) for name, value in call.arguments.items()]
    return _run(_Forward, call.layer, len(call.shapes), *inputs)


def heights(
    field: Field,
    centers: Tensor,
    amplitudes: Tensor | float,
    radii: Tensor | float,
    angles: Tensor | float | None = None,
    *,
    table: Tensor | None = None,
    conics: Tensor | float | None = None,
) -> Tensor:
    """Returns `field.heights(...)` as a float32 tensor on the centers' device."""
    return _apply(
        field_call(field, centers, amplitudes, radii, angles, table, conics, has_slopes=False)
    )[0]


def surface(
    field: Field,
    centers: Tensor,
    amplitudes: Tensor | float,
    radii: Tensor | float,
    angles: Tensor | float | None = None,
    *,
    table: Tensor | None = None,
    conics: Tensor | float | None = None,
) -> tuple[Tensor, Tensor]:
    """Returns `field.surface(...)` as two float32 tensors on the centers' device."""
    call = field_call(field, centers, amplitudes, radii, angles, table, conics, has_slopes=True)
    own, slopes = _apply(call)
    return own, slopes


def render(caustic: Caustic, heights: Tensor) -> Tensor:
    """Returns `caustic.render(heights)` as a float32 tensor on the heights' device."""
    return _apply(render_call(caustic, heights))[0]
