"""Fast, differentiable height fields of radial bumps.

`Field` gives heights and slopes, and `Caustic` the image that a surface throws, each with its
pull-back. `bumpfit.drjit`, `bumpfit.torch` and `bumpfit.jax` make them layers of those frameworks.
`optimize` and `apply` run whole jobs, as the command does.
"""

import importlib
from types import ModuleType

from . import _core
from ._caustic import Caustic
from ._field import Field, Gradient, GradientWithConics, GradientWithTable
from ._job import Step, apply, optimize
from ._result import Result, RunFailedError

__all__ = [
    "Caustic",
    "Field",
    "Gradient",
    "GradientWithConics",
    "GradientWithTable",
    "Result",
    "RunFailedError",
    "Step",
    "apply",
    "has_cuda",
    "optimize",
]
__version__: str = _core.version
has_cuda: bool = _core.has_cuda
"""Whether this build has the CUDA back end. It says nothing of whether a GPU is there."""


def __getattr__(name: str) -> ModuleType:
    """A framework is imported only when its layer is first used."""
    if name in ("drjit", "jax", "torch"):
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
