"""The caustic renderer on a fixed mesh."""

import os
import re
from typing import Any

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Doubles
from ._config import Config
from ._layer import Call, Layer, forward, pull_back

_KEYS_OF_A_LOSS = (
    *("type", "weight", "function", "target", "spots", "patch", "measured"),
    *("mask", "invert", "encoding", "alpha", "ignore"),
)


class Caustic(Layer):
    """The image that a lens or a mirror throws on a screen, as a function of its heights.

    The facets send fixed rays, so the image has no random noise. Each ray is shared among the four
    nearest pixels. A caustic keeps nothing between calls, and may be shared between threads.

    Args:
        mesh: A config's "mesh", such as {"grid": {"size": [100, 100], "vertices": [257, 257]}}; a
            path; or a pair (vertices, faces).
        device: "cpu" or "cuda".
        units: A config's "units", to which a mesh that states its own is converted.
        keys: Those of a config's caustic that describe no target, such as `distance`,
            `resolution`, `size`, `light`, `ior` and `surface`. The image is square if it has a
            `size`, and else has the mesh's outline.

    Raises:
        ValueError: An argument is bad, here or in any method.
        RuntimeError: The device is missing.
    """

    def __init__(
        self, mesh: Any, *, device: str = "cpu", units: str | None = None, **keys: Any
    ) -> None:
        for key in keys:
            if key in _KEYS_OF_A_LOSS:
                raise ValueError(f"{key}: a Caustic only renders; apply your own loss to its image")
        # A caustic of spots is traced facet by facet. Its one spot stands in for a target.
        config = {
            "mesh": {"file": mesh} if isinstance(mesh, str | os.PathLike) else mesh,
            "losses": [{"type": "caustic", "spots": [[0, 0]], **keys}],
        }
        try:
            parts = Config(config if units is None else config | {"units": units})
            native = _core.Caustic(parts.text, parts.given(), str(device))
        except ValueError as error:
            raise ValueError(re.sub(r"losses\.0(\.|: )", "", str(error))) from None
        super().__init__(native, str(device))
        self.points: Doubles = native.points()
        """Where each vertex lies in the plane, of shape (V, 2). A `Field` takes these."""
        self.shape: tuple[int, ...] = self._shapes[0]
        """The image's rows and columns."""

    def __repr__(self) -> str:
        rows, columns = self.shape
        counts = f"{len(self.points)} vertices and {columns} x {rows} pixels"
        return f"<bumpfit.Caustic of {counts} on {self.device}>"

    def render(self, heights: ArrayLike, *, out: Any = None, stream: int | None = None) -> Any:
        """Returns each pixel's share of the light, in float32, with the first row at the top.

        The whole is the light that the undisplaced part takes in, less the Fresnel loss of a level
        face. So the sum is below 1 if light misses the screen or a steep face reflects it.

        Args:
            heights: The shape is (V,), in the mesh's order. They are added to the mesh's own.
                Those of vertices that do not move, such as a solid's underside, have no effect.
            out, stream: These are as for `Field.heights`.
        """
        return forward(render_call(self, heights), [out], stream)[0]

    def pull_back(
        self,
        image_gradient: ArrayLike,
        heights: ArrayLike,
        *,
        out: Any = None,
        stream: int | None = None,
    ) -> Any:
        """Carries a loss's gradient by the image back to the heights."""
        gradients = {"image_gradient": image_gradient}
        return pull_back(render_call(self, heights), gradients, [out], stream)[0]


def render_call(caustic: Caustic, heights: Any) -> Call:
    if not isinstance(caustic, Caustic):
        raise ValueError(f"caustic: must be a bumpfit.Caustic, but is a {type(caustic).__name__}")
    return Call(caustic, {"heights": heights}, caustic._shapes)
