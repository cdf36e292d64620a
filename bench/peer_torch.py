"""The same step over all pairs in PyTorch, under torch.compile."""

from collections.abc import Callable
from typing import Any

import torch
from workloads import Workload

NAME = f"torch.compile {torch.__version__}"


def make_step(workload: Workload, on_gpu: bool, chunk: int) -> Callable[[], Any]:
    """A function that takes one step, `chunk` vertices at a time, and returns the error before."""

    def tensor(values: Any) -> Any:
        return torch.tensor(values, dtype=torch.float32, device="cuda" if on_gpu else "cpu")

    radii = [workload.radius] * len(workload.amplitudes)
    values = (*workload.centers.T, workload.amplitudes, radii)
    parameters = [tensor(v).requires_grad_() for v in values]
    chunks = list(
        zip(*(tensor(a).split(chunk) for a in (*workload.points.T, workload.target)), strict=True)
    )
    adam = torch.optim.Adam(parameters, lr=1e-4, fused=True)
    vertices = len(workload.target)

    def share_of_error(x: Any, y: Any, target: Any) -> Any:
        center_x, center_y, amplitude, radius = parameters
        squared = (x[:, None] - center_x) ** 2 + (y[:, None] - center_y) ** 2
        height = (amplitude * torch.exp(squared * (-0.5 / radius**2))).sum(1)
        return ((height - target) ** 2).sum() / vertices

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
