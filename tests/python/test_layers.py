"""The three frameworks' layers, each against the same framework's sum over all pairs."""

import gc
import sys
import weakref

import bumpfit
import numpy as np
import plain
import pytest
from plain import assert_near


class Torch:
    def __init__(self, device, compiles):
        self.xp = self.torch = pytest.importorskip("torch")
        self.module = bumpfit.torch
        self.layer = self.module.heights
        self.place = "cuda" if device == "cuda" else "cpu"
        self.compiles = compiles
        self.torch.compiler.reset()

    def array(self, values):
        return self.torch.tensor(values, dtype=self.torch.float32, device=self.place)

    def plain(self, points, *arguments):
        return plain.heights(self.xp, self.array(points), *arguments)

    def differentiate(self, function, bumps, weights, is_ours=True):
        """Returns function(*bumps), and the gradient of its weighted sum."""
        leaves = [self.array(a).requires_grad_() for a in bumps]
        if self.compiles and is_ours:
            function = self.torch.compile(function, fullgraph=True)
        heights = function(*leaves)
        assert isinstance(heights, self.torch.Tensor) and heights.device.type == self.place
        (heights * self.array(weights)).sum().backward()
        return heights.detach().cpu(), [leaf.grad.cpu() for leaf in leaves]


class Jax:
    def __init__(self, device, compiles):
        self.jax = pytest.importorskip("jax")
        self.xp = self.jax.numpy
        self.module = bumpfit.jax
        self.layer = self.module.heights
        self.place = self.jax.devices("gpu" if device == "cuda" else "cpu")[0]
        self.compiles = compiles

    def array(self, values):
        return self.jax.device_put(np.float32(values), self.place)

    def plain(self, points, *arguments):
        return plain.heights(self.xp, self.array(points), *arguments)

    def differentiate(self, function, bumps, weights, is_ours=True):
        def both(*leaves):
            heights, pull_back = self.jax.vjp(function, *leaves)
            return heights, pull_back(self.array(weights))

        if self.compiles or not is_ours:
            both = self.jax.jit(both)
        heights, gradients = both(*map(self.array, bumps))
        assert isinstance(heights, self.jax.Array)
        return heights, gradients


class DrJit:
    def __init__(self, device, _compiles):
        self.dr = pytest.importorskip("drjit")
        self.types = pytest.importorskip(f"drjit.{'cuda' if device == 'cuda' else 'llvm'}.ad")
        self.module = bumpfit.drjit
        self.layer = self.module.heights

    def array(self, values):
        values = np.atleast_1d(np.float32(values))
        return self.types.Array2f(values.T) if values.ndim == 2 else self.types.Float(values)

    def plain(self, points, centers, amplitudes, radii, angles, profile, reduce):
        dr, types, count = self.dr, self.types, self.dr.width(centers)
        pair = dr.arange(types.UInt32, len(points) * count)
        centers, amplitudes, radii, angles = (
            dr.gather(type(a), a, pair % count) for a in (centers, amplitudes, radii, angles)
        )
        radii = radii if isinstance(radii, types.Array2f) else (radii, radii)
        places = dr.gather(types.Array2f, self.array(points), pair // count)
        rho = plain.pairs(dr, *places, *centers, *radii, angles)
        values = amplitudes * plain.PROFILES[profile](dr, rho)
        if reduce == "sum":
            return dr.block_sum(values, count)
        tops = dr.block_reduce(dr.ReduceOp.Max, dr.detach(values), count)
        wins = (values == dr.gather(types.Float, tops, pair // count)) & (values > 0)
        return dr.block_sum(dr.select(wins, values, 0), count)

    def differentiate(self, function, bumps, weights, is_ours=True):
        leaves = [self.array(a) for a in bumps]
        self.dr.enable_grad(leaves)
        heights = function(*leaves)
        assert isinstance(heights, self.types.Float)
        self.dr.backward(self.dr.sum(heights * self.array(weights)))
        gradients = [np.array(self.dr.grad(leaf)).T for leaf in leaves]
        return np.array(heights), [
            g.reshape(np.shape(a)) for g, a in zip(gradients, bumps, strict=True)
        ]


FRAMEWORKS = {
    "torch": (Torch, False),
    "torch.compile": (Torch, True),
    "jax": (Jax, False),
    "jax.jit": (Jax, True),
    "drjit": (DrJit, False),
}


@pytest.fixture(params=FRAMEWORKS)
def framework(request, device):
    kind, compiles = FRAMEWORKS[request.param]
    return kind(device, compiles)


def assert_agree(framework, ours, theirs, bumps, weights, judge=None):
    heights, gradients = framework.differentiate(ours, bumps, weights)
    expected, wanted = (judge or framework).differentiate(theirs, bumps, weights, is_ours=False)
    assert_near(heights, expected, 1e-5)
    for gradient, reference in zip(gradients, wanted, strict=True):
        assert_near(gradient, reference, 2e-4, least=1e-7)


@pytest.mark.parametrize("elliptical", [False, True])
@pytest.mark.parametrize(("profile", "reduce"), [("gaussian", "sum"), ("wendland", "max")])
def test_values_and_gradients_are_those_of_all_pairs(
    framework, device, profile, reduce, elliptical
):
    points, bumps, weights = plain.case(elliptical)
    field = bumpfit.Field(points, profile, reduce, device)
    assert_agree(
        framework,
        lambda *own: framework.layer(field, *own),
        lambda *own: framework.plain(points, *own, profile, reduce),
        bumps,
        weights,
    )


def test_two_calls_with_scalars_before_one_backward_pass(framework, device):
    points, (centers, _, radii, _), weights = plain.case()
    others = plain.case(count=4, seed=1)[1][0]
    field = bumpfit.Field(points, device=device)

    def ours(centers, others, radii, amplitude):
        first = framework.layer(field, centers, amplitude, radii)
        return first * framework.layer(field, others, 2, 0.25)

    def theirs(centers, others, radii, amplitude):
        ones, few = framework.array(np.ones(9)), framework.array(np.ones(4))
        first = framework.plain(points, centers, amplitude * ones, radii, ones, "gaussian", "sum")
        return first * framework.plain(points, others, 2 * few, few / 4, few, "gaussian", "sum")

    assert_agree(framework, ours, theirs, [centers, others, radii, 0.1], weights)


TABLE = np.array([1, 0.5, 0.75, 0.25, 0.125, 0])


def dense_surface(framework, points, reduce, centers, amplitudes, radii, angles, table=None):
    """Returns the heights and the slopes that PyTorch or JAX finds by itself."""
    profile = "wendland" if table is None else plain.tabulated(table, 1.5, framework.array)
    places = framework.array(points)

    def heights(own):
        return plain.heights(framework.xp, own, centers, amplitudes, radii, angles, profile, reduce)

    grad = framework.jax.grad if isinstance(framework, Jax) else framework.torch.func.grad
    return heights(places), grad(lambda own: heights(own).sum())(places)


@pytest.mark.parametrize(("reduce", "has_table"), [("max", False), ("sum", True)])
def test_slopes_and_tables_have_the_gradients_of_all_pairs(framework, device, reduce, has_table):
    points, bumps, weights = plain.case(elliptical=True)
    field = bumpfit.Field(
        points, None if has_table else "wendland", reduce, device, reach=1.5 if has_table else None
    )
    bumps += [TABLE] * has_table

    def mixed(heights, slopes):
        x, y = slopes if isinstance(framework, DrJit) else slopes.T
        return heights + x * y + 0.1 * x

    def ours(centers, amplitudes, radii, angles, table=None):
        given = (field, centers, amplitudes, radii, angles)
        # Two more calls leave the slopes, and then the heights, without a gradient.
        heights = framework.module.surface(*given, table=table)[0] + framework.layer(
            *given, table=table
        )
        return mixed(heights / 2, framework.module.surface(*given, table=table)[1])

    # Dr.Jit has no second derivatives of its own, so JAX stands in for it.
    judge = Jax("cpu", True) if isinstance(framework, DrJit) else framework

    def theirs(*own):
        heights, slopes = dense_surface(judge, points, reduce, *own)
        return mixed(heights, slopes.T if judge is not framework else slopes)

    assert_agree(framework, ours, theirs, bumps, weights, judge)


def test_conics_get_the_gradient_that_numpy_gives_them(framework, device):
    points, (centers, amplitudes, radii, _), weights = plain.case()
    field, conics = bumpfit.Field(points, "conic_cap", "max", device), np.linspace(-2, 1, 9)
    _, gradients = framework.differentiate(
        lambda c, a, r, k: framework.module.surface(field, c, a, r, conics=k)[0],
        [centers, amplitudes, radii, conics],
        weights,
    )
    wanted = field.pull_back(weights, centers, amplitudes, radii, conics=conics)
    assert_near(gradients[3], wanted.conics, 1e-3)


def test_a_render_has_the_gradient_of_plain_rays(framework, device):
    # So coarse a film gets one ray from each facet.
    side, pixels, distance, ior = 17, 6, 3, 1.5
    points, faces = plain.grid(side), plain.grid_faces(side)
    mesh = (np.pad(points, [(0, 0), (0, 1)]), faces)
    lens = bumpfit.Caustic(
        mesh, distance=distance, resolution=pixels, ior=ior, view="back", device=device
    )
    random = np.random.default_rng(0)
    heights = random.normal(0, 0.005, len(points))
    columns, rows = (plain.grid(pixels) * (pixels - 1) + 0.5).T
    ray, pixel = np.indices((pixels**2, len(faces))).reshape(2, -1)[::-1]
    is_drjit = isinstance(framework, DrJit)
    xp, array = framework.dr if is_drjit else framework.xp, framework.array

    def ours(own):
        image = framework.module.render(lens, own)
        assert tuple(image.shape) == (pixels, pixels)
        return image.array if is_drjit else image.reshape(-1)

    def theirs(own):
        corners = [
            xp.gather(type(own), own, framework.types.UInt32(k)) if is_drjit else own[k]
            for k in faces[ray].T.copy()
        ]
        x, y, passed = plain.rays(xp, corners, points, faces[ray], distance, ior, array)
        across = xp.clip(1 - abs(x * pixels - array(columns[pixel])), 0, 1)
        down = xp.clip(1 - abs((1 - y) * pixels - array(rows[pixel])), 0, 1)
        light = passed * across * down / len(faces)
        return xp.block_sum(light, len(faces)) if is_drjit else light.reshape(-1, len(faces)).sum(1)

    assert_agree(framework, ours, theirs, [heights], random.normal(size=pixels**2))


@pytest.mark.parametrize("name", ["torch", "jax", "drjit"])
def test_bad_arguments_are_refused_by_name(name, device):
    framework = FRAMEWORKS[name][0](device, False)
    field = bumpfit.Field(plain.grid(4), device=device)
    centers, array = framework.array(np.zeros((3, 2))), framework.array
    whole = {"torch": lambda a: a.int(), "jax": lambda a: a.astype(int)}.get(
        name, lambda a: framework.types.Int(a)
    )
    for message, arguments in {
        "field: must be": (None, centers, 1, 1),
        "centers: must have the shape": (field, array([1, 2, 3]), 1, 1),
        "centers: row 0": (field, centers + np.nan, 1, 1),
        "amplitudes: must be a scalar": (field, centers, array([1, 2]), 1),
        "amplitudes: .*float32": (field, centers, whole(array([1, 2, 3])), 1),
        "radii: row 1": (field, centers, 1, array([1, 0, 1])),
        "angles: ": (field, centers, 1, 1, "left"),
    }.items():
        with pytest.raises(ValueError, match=message):
            framework.layer(*arguments)
    with pytest.raises(ValueError, match="table: must end with 0"):
        framework.module.surface(field, centers, 1, 1, table=array([1, 2]))
    with pytest.raises(ValueError, match="caustic: must be"):
        framework.module.render(field, array(np.zeros(16)))


def test_torch_raises_for_the_derivatives_that_it_lacks():
    torch = pytest.importorskip("torch")
    field, centers = bumpfit.Field(plain.grid(5)), torch.rand(3, 2, requires_grad=True)

    def total(own):
        return bumpfit.torch.heights(field, own, 1, 0.3).sum()

    (gradient,) = torch.autograd.grad(total(centers), centers, create_graph=True)
    with pytest.raises(RuntimeError, match="no second derivatives"):
        (gradient.sum() + centers.sum()).backward()
    for derive in (torch.func.jacfwd, torch.func.hessian):
        with pytest.raises(RuntimeError):
            derive(total)(centers.detach())
    with torch.autograd.forward_ad.dual_level(), pytest.raises(RuntimeError):
        total(torch.autograd.forward_ad.make_dual(centers.detach(), torch.ones(3, 2)))
    assert_near(torch.func.grad(total)(centers.detach()), gradient.detach())
    with pytest.raises(ValueError, match="points"):
        bumpfit.Field(centers)
    with pytest.raises(ValueError, match="centers: requires a gradient"):
        field.heights(centers, 1, 1)


def test_torch_compiles_a_call_that_needs_no_gradient():
    torch = pytest.importorskip("torch")
    field, centers = bumpfit.Field(plain.grid(5)), torch.rand(3, 2)
    run = torch.compile(lambda own: bumpfit.torch.surface(field, own, 1, 0.3)[1], fullgraph=True)
    assert_near(run(centers), field.surface(centers, 1, 0.3)[1])


def test_torch_takes_doubles_and_keeps_the_field_until_the_backward_pass():
    torch = pytest.importorskip("torch")
    centers = torch.tensor([[0.3, 0.4]], dtype=torch.float64, requires_grad=True)
    heights = bumpfit.torch.heights(bumpfit.Field(plain.grid(5)), centers, 1, 0.3)
    gc.collect()
    heights.sum().backward()
    wanted = bumpfit.Field(plain.grid(5)).pull_back(np.ones(25), [[0.3, 0.4]], 1, 0.3)
    assert_near(centers.grad, wanted.centers)


def test_jax_raises_for_the_derivatives_that_it_lacks_and_maps_over_a_batch():
    jax = pytest.importorskip("jax")
    field, batch = bumpfit.Field(plain.grid(5)), np.random.default_rng(0).random((2, 3, 2), "f4")

    def total(own):
        return bumpfit.jax.heights(field, own, 1, 0.3).sum()

    for derive in (jax.jacfwd, jax.hessian, lambda f: jax.jacrev(jax.grad(f))):
        with pytest.raises((TypeError, ValueError), match=r"jvp|JVP"):
            derive(total)(batch[0])
    with pytest.raises(ValueError, match="points"):
        jax.grad(lambda points: bumpfit.Field(points).heights(batch[0], 1, 1).sum())(batch[0])
    with pytest.raises(Exception, match="centers: row 0"):
        jax.jit(total)(batch[0] * np.nan).block_until_ready()
    assert_near(jax.vmap(jax.grad(total))(batch), [jax.grad(total)(own) for own in batch])


def test_drjit_raises_for_the_derivatives_that_it_lacks_and_takes_plain_arrays():
    framework = DrJit("cpu", False)
    dr, field = framework.dr, bumpfit.Field(plain.grid(5))
    centers = framework.array([[0.3, 0.4], [0.5, 0.1]])
    dr.enable_grad(centers)
    heights = framework.layer(field, centers, 1, 0.3)
    dr.set_grad(centers, 1)
    with pytest.raises(RuntimeError):
        dr.forward_to(heights)
    with pytest.raises(ValueError, match="centers: requires a gradient"):
        field.heights(centers, 1, 1)
    with pytest.raises(ValueError, match="points: requires a gradient"):
        bumpfit.Field(centers)
    with pytest.raises(RuntimeError):
        dr.freeze(lambda own: framework.layer(field, own, 1, 0.3))(dr.detach(centers))
    detached = framework.layer(field, dr.llvm.Array2f(centers), 1, 0.3)
    assert isinstance(detached, dr.llvm.Float)
    assert_near(detached, heights.numpy())


def far_case(device):
    """Returns a field at map coordinates, its bumps in float64, and the heights and gradient."""
    points, (centers, amplitudes, radii, _), _ = plain.case()
    near = bumpfit.Field(points)
    gradient = near.pull_back(np.ones(len(points)), centers, amplitudes, radii)
    shift = np.array([5e5, 5e6])
    far = bumpfit.Field(points + shift, device=device)
    bumps = (centers + shift, amplitudes, radii)
    return far, bumps, near.heights(centers, amplitudes, radii), gradient


def test_jax_keeps_the_precision_of_centers_far_from_the_origin(device):
    jax = pytest.importorskip("jax")
    field, (centers, amplitudes, radii), expected, wanted = far_case(device)

    def total(own_centers, own_amplitudes):
        return bumpfit.jax.heights(field, own_centers, own_amplitudes, radii).sum()

    for given in (centers, centers.tolist()):
        assert_near(bumpfit.jax.heights(field, given, amplitudes, radii), expected, 1e-5)
    by_amplitude = jax.jit(jax.grad(lambda own: total(centers, own)))(amplitudes)
    assert_near(by_amplitude, wanted.amplitudes, 1e-4)
    for rounding in (jax.grad, jax.jit):
        with pytest.raises(ValueError, match=r"centers: .*jax_enable_x64"):
            rounding(total)(centers, amplitudes)
    with jax.enable_x64():
        assert_near(jax.jit(jax.grad(total))(centers, amplitudes), wanted.centers, 1e-4)


def test_drjit_keeps_the_precision_of_centers_far_from_the_origin(device):
    framework = DrJit(device, False)
    field, (centers, amplitudes, radii), expected, wanted = far_case(device)
    own = framework.types.Array2f64(centers.T)
    framework.dr.enable_grad(own)
    heights = framework.layer(field, own, amplitudes, radii)
    assert isinstance(heights, framework.types.Float)
    assert_near(heights.numpy(), expected, 1e-5)
    framework.dr.backward(framework.dr.sum(heights))
    assert_near(np.array(framework.dr.grad(own)).T, wanted.centers, 1e-4)


def test_torch_keeps_the_precision_of_centers_far_from_the_origin(device):
    torch = pytest.importorskip("torch")
    field, (centers, amplitudes, radii), expected, _ = far_case(device)
    for given in (centers, centers.tolist(), torch.from_numpy(centers)):
        assert_near(bumpfit.torch.heights(field, given, amplitudes, radii), expected, 1e-5)


@pytest.mark.parametrize("name", ["torch", "jax", "jax.jit", "drjit"])
def test_a_layer_lets_go_of_its_field(name):
    kind, compiles = FRAMEWORKS[name]
    framework = kind("cpu", compiles)
    points, bumps, weights = plain.case()
    fields = [bumpfit.Field(points)]
    field, native = weakref.ref(fields[0]), fields[0]._native
    framework.differentiate(lambda *own: framework.layer(fields[0], *own), bumps, weights)
    fields.clear()
    gc.collect()
    gc.collect()
    assert field() is None
    assert sys.getrefcount(native) == 2  # These are the variable and the argument.


def test_jax_s_compiled_code_outlives_the_field_that_it_uses():
    jax = pytest.importorskip("jax")
    centers = np.float32([[0.3, 0.4]])
    run = jax.jit(lambda own: bumpfit.jax.heights(bumpfit.Field(plain.grid(5)), own, 1, 0.3))
    first = np.array(run(centers))
    gc.collect()
    assert_near(run(centers), first)


def test_pinned_memory_counts_as_the_host_s(device):
    class Pinned(np.ndarray):
        """It names its device as a tensor of PyTorch does after `pin_memory`, which needs a GPU."""

        def __dlpack_device__(self):
            return 3, 0

    field, centers = bumpfit.Field(plain.grid(5), device=device), np.array([[0.3, 0.4]])
    out = np.empty(25, np.float32).view(Pinned)
    field.heights(centers.view(Pinned), 1, 0.3, out=out)
    assert_near(out, field.heights(centers, 1, 0.3))
