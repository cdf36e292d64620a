"""The same step over all pairs in PyTorch, under torch.compile."""

from collections.abc import Callable
from typing import Any

import torch
from workloads import LAYER, Workload

NAME = f"PyTorch {torch.__version__}"


def layer_step(workload: Workload, tensor: Callable[[Any], Any], on_gpu: bool) -> Callable[[], Any]:
    from bumpfit.torch import heights

    field, target = workload.field(on_gpu), tensor(workload.samples[2])
    rows = workload.parameters
    bumps = [tensor(values).requires_grad_() for values in (rows[:2].T.copy(), *rows[2:])]
    adam = torch.optim.Adam(bumps, lr=1e-4, fused=True)

    def step() -> Any:
        adam.zero_grad()
        error = torch.nn.functional.mse_loss(heights(field, *bumps), target)
        error.backward()
        adam.step()
        return error.detach()

    return step


def make_step(workload: Workload, form: str, on_gpu: bool) -> Callable[[], Any]:
    """A function that takes one step and returns the mean squared error before it."""

    def tensor(values: Any) -> Any:
        return torch.tensor(values, dtype=torch.float32, device="cuda" if on_gpu else "cpu")

    if form == LAYER:
        return layer_step(workload, tensor, on_gpu)
    parameters = [tensor(row).requires_grad_() for row in workload.parameters]
    chunks = tensor(workload.samples).split(workload.chunk(on_gpu), dim=1)
    adam = torch.optim.Adam(parameters, lr=1e-4, fused=True)

    def share_of_error(x: Any, y: Any, target: Any) -> Any:
        pairs = workload.heights(torch, x[:, None], y[:, None], workload.factors(torch, parameters))
        height = pairs.sum(1) if workload.reduce == "sum" else pairs.amax(1).clamp(min=0)
        return ((height - target) ** 2).sum() / workload.vertices

    compiled = torch.compile(share_of_error, dynamic=False)

    def step() -> Any:
        adam.zero_grad()
        shares = []
        for part in chunks:
            share = compiled(*part)
            share.backward()
            shares.append(share.detach())
        adam.step()
        return sum(shares)

    return step
