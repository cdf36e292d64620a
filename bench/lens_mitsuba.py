"""A lens in Mitsuba 3: Adam on a height texture that is refined from 32² to 512²."""

import time
from collections.abc import Iterator
from typing import Any

import drjit as dr
import mitsuba as mi
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
NAME = f"Mitsuba {mi.__version__}"

# Lengths are in half widths of the lens.
VERTICES = 513
STEPS = 1000
REFINE_AT = (40, 160, 360, 640)
REPORT_AT = (100, 300, 600, STEPS)
FINEST_TEXTURE = 512
SAMPLES = 32  # to a pixel, for the gradient; the image gets twice as many


def make_plate(side: int = VERTICES) -> Any:
    """A grid at height 0, x varying fastest."""
    x, y = np.meshgrid(np.linspace(-1, 1, side), np.linspace(-1, 1, side))
    a = np.arange(side**2).reshape(side, -1)[:-1, :-1].ravel()
    faces = np.column_stack([a, a + 1, a + side + 1, a, a + side + 1, a + side])
    plate = mi.Mesh("lens", side**2, 2 * len(a))
    buffers = mi.traverse(plate)
    buffers["vertex_positions"] = np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()]).ravel()
    buffers["faces"] = faces.ravel().astype(np.uint32)
    buffers.update()
    return plate


def make_scene(
    plate_file: str, pixels: int, distance: float, ior: float, rfilter: str = "gaussian"
) -> Any:
    """The light starts inside the glass, as the flat underside does not bend it."""
    place = mi.ScalarTransform4f
    return mi.load_dict(
        {
            "type": "scene",
            "integrator": {"type": "ptracer", "max_depth": 4, "hide_emitters": True},
            "light": {
                "type": "rectangle",
                "to_world": place().translate([0, 0, -0.5]),
                "emitter": {"type": "directionalarea"},
            },
            "lens": {
                "type": "ply",
                "filename": plate_file,
                "bsdf": {"type": "dielectric", "int_ior": ior, "ext_ior": 1.0},
            },
            "screen": {
                "type": "rectangle",
                "to_world": place().translate([0, 0, distance]).rotate([1, 0, 0], 180),
            },
            "sensor": {
                "type": "perspective",
                "fov": float(2 * np.degrees(np.arctan(2 / distance))),
                "to_world": place().look_at([0, 0, distance / 2], [0, 0, distance], [0, 1, 0]),
                "film": {
                    "type": "hdrfilm",
                    "width": pixels,
                    "height": pixels,
                    "pixel_format": "luminance",
                    "rfilter": {"type": rfilter},
                },
            },
        }
    )


def design(
    target: Array, distance: float, ior: float, rate: float, plate_file: str
) -> Iterator[tuple[int, float, float, Array]]:
    """Yields the step, the processor seconds so far, its own render's error and the heights."""
    mi.set_variant("llvm_ad_mono")
    make_plate().write_ply(plate_file)
    scene = make_scene(plate_file, len(target), distance, ior)
    buffers = mi.traverse(scene)
    flat = dr.unravel(mi.Vector3f, buffers["lens.vertex_positions"])
    places = mi.Point2f((flat.x + 1) / 2, (flat.y + 1) / 2)
    goal = mi.TensorXf((target / target.mean())[..., None].astype(np.float32))
    side = FINEST_TEXTURE >> len(REFINE_AT)
    adam = mi.ad.Adam(lr=rate, params={"heights": dr.zeros(mi.TensorXf, (side, side, 1))})

    def heights() -> Any:
        return mi.Texture2f(adam["heights"], use_accel=False).eval(places)[0]

    seconds, samples = 0.0, SAMPLES
    for step in range(STEPS):
        start = time.process_time()
        if step in REFINE_AT:
            adam["heights"] = dr.upsample(dr.detach(adam["heights"]), scale_factor=(2, 2, 1))
        if step in (700, 900):
            samples, rate = 2 * samples, rate / 2
            adam.set_learning_rate(rate)
        buffers["lens.vertex_positions"] = dr.ravel(mi.Vector3f(flat.x, flat.y, heights()))
        buffers.update()
        image = mi.render(scene, buffers, seed=step, spp=2 * samples, spp_grad=samples)
        error = image / dr.mean(dr.detach(image), axis=None) - goal
        dr.backward(dr.mean(dr.square(error), axis=None))
        adam.step()
        dr.sync_thread()
        seconds += time.process_time() - start
        if step + 1 in REPORT_AT:
            own = float(np.linalg.norm(np.array(error)) / np.linalg.norm(np.array(goal)))
            yield step + 1, seconds, own, np.array(dr.detach(heights()), np.float64)
