"""bumpfit.Field on NumPy's arrays."""

import math
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import bumpfit
import numpy as np
import plain
import pytest
from plain import assert_near


def differences(loss, bumps, size=1e-7):
    """Returns the central differences of loss(*bumps) by every number."""
    gradients = [np.zeros_like(array) for array in bumps]
    for array, gradient in zip(bumps, gradients, strict=True):
        for place in np.ndindex(array.shape):
            value, ends = array[place], []
            for step in (size, -size):
                array[place] = value + step
                ends.append(loss(*bumps))
            array[place] = value
            gradient[place] = (ends[0] - ends[1]) / (2 * size)
    return gradients


@pytest.mark.parametrize("reduce", ["sum", "max", "min"])
@pytest.mark.parametrize("profile", [*plain.PROFILES, "spherical_cap"])
def test_every_profile_and_reduction_has_the_plain_heights_and_their_differences(
    profile, reduce, device
):
    points, bumps, weights = plain.case(elliptical=profile != "spherical_cap")
    field = bumpfit.Field(points, profile, reduce, device)

    def expected(*own):
        return plain.heights(np, points, *own, profile, reduce)

    heights = field.heights(*bumps)
    assert heights.dtype == np.float32
    assert_near(heights, expected(*bumps), 1e-5)
    wanted = differences(lambda *own: weights @ expected(*own), bumps)
    for ours, theirs in zip(field.pull_back(weights, *bumps), wanted, strict=True):
        assert_near(ours, theirs, 1e-3, least=1e-7)


@pytest.mark.parametrize("reduce", ["sum", "max", "min"])
@pytest.mark.parametrize("profile", [*plain.PROFILES, "spherical_cap", "table"])
def test_every_profile_and_reduction_has_the_plain_slopes_and_their_differences(
    profile, reduce, device
):
    points, bumps, weights = plain.case(elliptical=profile != "spherical_cap", count=5)
    by_slopes = np.random.default_rng(1).normal(0, 0.1, points.shape)
    tables = [np.array([1, 0.5, 0.75, -0.25, 0.125, 0])] if profile == "table" else []
    # A call's table replaces any profile, even one with rules of its own.
    field = bumpfit.Field(points, "spherical_cap" if tables else profile, reduce, device)
    table = tables[0] if tables else None

    def expected(*own, step=1e-6):
        shape = plain.tabulated(own[4]) if tables else profile

        def heights(places):
            return plain.heights(np, places, *own[:4], shape, reduce)

        return heights(points), plain.slopes(heights, points, step)

    # A point that a crease may cross has no differences.
    jumps = expected(*bumps, *tables)[1] - expected(*bumps, *tables, step=3e-4)[1]
    is_smooth = np.abs(jumps).max(1) < 1e-4
    assert is_smooth.mean() > 0.9
    weights, by_slopes = weights * is_smooth, by_slopes * is_smooth[:, None]

    def loss(*own):
        heights, slopes = expected(*own)
        return weights @ heights + np.sum(by_slopes * slopes)

    for ours, theirs in zip(
        field.surface(*bumps, table=table), expected(*bumps, *tables), strict=True
    ):
        assert_near(ours, theirs, 2e-5)
    gradient = field.pull_back(weights, *bumps, slope_gradient=by_slopes, table=table)
    for ours, theirs in zip(gradient, differences(loss, bumps + tables, 1e-5), strict=True):
        assert_near(ours, theirs, 1e-3, least=1e-5)


@pytest.mark.parametrize("has_slopes", [False, True])
def test_conic_caps_have_the_plain_sag_and_its_differences(has_slopes, device):
    points, bumps, weights = plain.case(count=5)
    bumps.append(np.array([-3, -1, 0, 0.5, 2]))
    field = bumpfit.Field(points, "conic_cap", device=device)
    by_slopes = np.random.default_rng(1).normal(0, 0.1, points.shape) * has_slopes

    def expected(centers, amplitudes, radii, _angles, conics):
        curvature = 2 * amplitudes / (radii**2 + (1 + conics) * amplitudes**2)
        offsets = points[:, None] - centers
        squares = np.minimum(np.sum(offsets**2, -1), radii**2)
        root = np.sqrt(1 - (1 + conics) * curvature**2 * squares)
        slopes = (curvature / root * (squares < radii**2))[..., None] * -offsets
        return np.sum(amplitudes - curvature * squares / (1 + root), 1), slopes.sum(1)

    def loss(*own):
        heights, slopes = expected(*own)
        return weights @ heights + np.sum(by_slopes * slopes)

    *given, conics = bumps
    assert_near(field.heights(*given, conics=conics), expected(*bumps)[0], 1e-5)
    assert_near(field.surface(*given, conics=conics)[1], expected(*bumps)[1], 1e-5)
    assert_near(field.heights(*given), expected(*given, 0)[0], 1e-5)
    gradient = field.pull_back(
        weights, *given, conics=conics, slope_gradient=by_slopes if has_slopes else None
    )
    for ours, theirs in zip(gradient, differences(loss, bumps), strict=True):
        assert_near(ours, theirs, 1e-3, least=1e-7)
    shared, each = (field.pull_back(weights, *given, conics=k).conics for k in (-1, [-1] * 5))
    assert_near(shared, each.sum())


@pytest.mark.parametrize("profile", ["cosine", "wendland", {"table": [1, 0.6, 0.2, 0]}])
def test_a_smooth_tip_that_lies_on_a_point_has_its_curvature(profile, device):
    field = bumpfit.Field([[0, 0], [1, 1]], profile, device=device)
    gradient = field.pull_back([0, 0], [[0, 0]], 1, 1, slope_gradient=[[1, 0], [0, 0]])
    slope = field.surface([[1e-4, 0]], 1, 1)[1][0, 0]
    assert slope > 1e-4
    assert_near(gradient.centers, [[slope / 1e-4, 0]], 1e-3)


def test_bumps_that_tie_share_the_slope_and_the_gradient(device):
    points, _, weights = plain.case()
    field = bumpfit.Field(points, "wendland", "max", device)
    one, two = ([[0.5, 0.5]], [1], 0.4), ([[0.5, 0.5]] * 2, [1, 1], 0.4)
    assert_near(field.surface(*two)[1], field.surface(*one)[1])
    single, double = (field.pull_back(weights, *own, slope_gradient=points) for own in (one, two))
    assert_near(2 * double.centers[:1], single.centers)
    assert not np.any(field.surface(np.empty((0, 2)), 1, 1)[1])


def test_a_call_s_table_is_a_config_s_over_the_field_s_reach(device):
    points, (centers, amplitudes, radii, _), weights = plain.case()
    table = [1, 0.7, 0.2, 0]
    own = bumpfit.Field(points, {"table": table}, device=device)
    expected = own.heights(centers, amplitudes, 2 * radii)
    stretched = bumpfit.Field(points, {"table": table}, reach=2)
    assert_near(stretched.heights(centers, amplitudes, radii), expected, 1e-5)
    field = bumpfit.Field(points, device=device, reach=2)
    assert_near(field.heights(centers, amplitudes, radii, table=table), expected, 1e-5)
    gradient = field.pull_back(weights, centers, amplitudes, radii, table=table)
    assert_near(gradient.centers, own.pull_back(weights, centers, amplitudes, 2 * radii).centers)
    assert gradient.table @ table == pytest.approx(weights @ expected, 1e-4)
    assert not field.pull_back(0 * weights, centers, amplitudes, radii, table=table).table.any()


def test_an_unknown_profile_is_learned_from_the_heights_of_50_bumps():
    optimize = pytest.importorskip("scipy.optimize")
    points, (centers, amplitudes, radii), heights = plain.craters()
    field = bumpfit.Field(points)

    def loss(values):
        bumps, table = (centers, values[:50], radii), np.append(values[50:], 0)
        errors = field.heights(*bumps, table=table) - heights
        gradient = field.pull_back(2 * errors, *bumps, table=table)
        return errors @ errors, np.append(gradient.amplitudes, gradient.table[:-1]).astype(float)

    start = np.append(np.full(50, amplitudes.mean()), np.linspace(1, 0, 17)[:-1])
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x
    plain.assert_crater(np.append(found[50:], 0) * found[:50].mean() / amplitudes.mean())


@pytest.mark.parametrize(
    "profile",
    [
        lambda rho: np.exp(-rho),
        lambda rho: math.exp(-rho),
        lambda rho: np.exp(-rho) if rho < 20 else 0,
        {"expression": "exp(-rho)", "reach": 14},
    ],
)
def test_a_profile_may_be_any_function(profile, device):
    points, bumps, weights = plain.case()
    field = bumpfit.Field(points, profile, device=device, reach=14 if callable(profile) else None)

    def expected(*own):
        return plain.heights(np, points, *own, lambda xp, rho: xp.exp(-rho))

    assert_near(field.heights(*bumps), expected(*bumps), 1e-5)
    wanted = differences(lambda *own: weights @ expected(*own), bumps)
    assert_near(field.pull_back(weights, *bumps).centers, wanted[0], 1e-3)


def test_a_function_that_is_cut_off_is_warned_of_and_its_own_errors_pass():
    with pytest.warns(UserWarning, match="still 0.37 of its peak"):
        bumpfit.Field(plain.grid(3), lambda rho: np.exp(-rho))
    with pytest.raises(KeyError):
        bumpfit.Field(plain.grid(3), lambda rho: {}["missing"])


@pytest.mark.parametrize("count", [0, 1, 2, 9])
def test_a_scalar_serves_every_bump_and_gets_their_summed_gradient(count, device):
    points, (centers, *_), weights = plain.case(count=count)
    field = bumpfit.Field(points, device=device)
    each = (np.full(count, 0.1), np.tile([0.2, 0.3], (count, 1)), np.full(count, 30))
    shared = (0.1, [[0.2, 0.3]], 30)
    assert np.array_equal(field.heights(centers, *shared), field.heights(centers, *each))
    ours, theirs = (field.pull_back(weights, centers, *given) for given in (shared, each))
    assert_near(ours.amplitudes, theirs.amplitudes.sum())
    assert_near(ours.radii, theirs.radii.sum(0, keepdims=True))
    assert_near(ours.angles, theirs.angles.sum())
    assert field.pull_back(weights, centers, 0.1, 0.2).angles is None


def test_strides_change_nothing_and_float32_is_not_copied(device):
    points, bumps, weights = plain.case(elliptical=True)
    field = bumpfit.Field(points, device=device)
    awkward = [np.asfortranarray(np.repeat(a[::-1], 2, 0), "f4")[::-2] for a in (weights, *bumps)]
    assert np.array_equal(field.heights(*awkward[1:]), field.heights(*bumps))
    assert np.array_equal(field.pull_back(*awkward).radii, field.pull_back(weights, *bumps).radii)

    large = bumpfit.Field(plain.grid(200), device=device)
    out, gradient = np.empty(40000, "f4"), np.ones(80000, "f4")[::2]
    tracemalloc.start()
    assert large.heights(*bumps, out=out) is out
    large.pull_back(gradient, *bumps)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < out.nbytes / 4


@pytest.mark.parametrize("factor", [1e-30, 1e25])
def test_the_gradient_may_have_any_unit(factor, device):
    _, bumps, weights = plain.case()
    field, weights = bumpfit.Field(plain.grid(21), device=device), weights[:441]
    scaled = field.pull_back(np.float32(factor * weights), *bumps).centers.astype(float)
    assert_near(scaled / factor, field.pull_back(weights, *bumps).centers)


def test_grids_in_float32_and_far_from_the_origin_keep_their_precision(device):
    _, bumps, _ = plain.case()
    points = plain.grid(90)
    expected = plain.heights(np, points, *bumps)
    assert_near(bumpfit.Field(points.astype("f4"), device=device).heights(*bumps), expected, 1e-5)
    far = bumpfit.Field(points + 5e6, device=device)
    assert_near(far.heights(bumps[0] + 5e6, *bumps[1:]), expected, 1e-5)


def test_threads_may_share_a_field():
    field = bumpfit.Field(plain.grid(100))
    cases = [plain.case(count=5 + seed, seed=seed)[1] for seed in range(8)] * 5
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda bumps: field.heights(*bumps), cases))
    assert np.array_equal(together, [field.heights(*bumps) for bumps in cases])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"centers": np.ones((2, 3))}, r"centers: must have the shape \(K, 2\).*\(2, 3\)"),
        ({"centers": [[0, 0], [1]]}, "centers: cannot be read"),
        ({"centers": None}, "centers: must hold real numbers"),
        ({"centers": [[0, 0], [0, 0], [1, np.nan]]}, "centers: row 2 is not finite"),
        ({"amplitudes": [1, 2]}, r"amplitudes: .* \(3,\).* has \(2,\)"),
        ({"amplitudes": np.ones((3, 1))}, "amplitudes: must be a scalar"),
        ({"amplitudes": np.ones(3, complex)}, "amplitudes: .*complex"),
        ({"amplitudes": np.ma.array([1, 2, 3], mask=[0, 1, 0])}, "amplitudes: row 1"),
        ({"amplitudes": np.inf}, "amplitudes: row 0"),
        ({"radii": [1, 0, 1]}, "radii: row 1 must be finite and above 0"),
        ({"radii": [[1, np.nan]]}, "radii: row 0"),
        ({"radii": -1}, "radii: row 0"),
        ({"radii": "1"}, "radii: must hold real numbers"),
        ({"angles": [0, 0, np.nan]}, "angles: row 2"),
    ],
)
def test_bad_bumps_are_refused_by_name(change, message, device):
    field = bumpfit.Field(plain.grid(4), device=device)
    good = {"centers": np.zeros((3, 2)), "amplitudes": 1, "radii": 1}
    with pytest.raises(ValueError, match=message):
        field.heights(**good | change)
    with pytest.raises(ValueError, match=message):
        field.pull_back(np.ones(16), **good | change)
    assert field.heights(**good)[0] == pytest.approx(3)


def test_other_bad_arguments_are_refused_by_name(device):
    points, bump = plain.grid(4), ([[0, 0]], 1, 1)
    field = bumpfit.Field(points, device=device)
    caps = bumpfit.Field(points, "spherical_cap", device=device)
    conic = bumpfit.Field(points, "conic_cap", device=device)
    for message, call in {
        r"height_gradient: .*\(16,\)": lambda: field.pull_back(np.ones((4, 4)), *bump),
        "height_gradient: row 15": lambda: field.pull_back([1] * 15 + [np.nan], *bump),
        "out: must hold float32": lambda: field.heights(*bump, out=np.empty(16)),
        "out: .* contiguous": lambda: field.heights(*bump, out=np.empty(32, "f4")[::2]),
        "out: must have the shape": lambda: field.heights(*bump, out=np.empty(15, "f4")),
        "out: .* written": lambda: field.heights(*bump, out=np.frombuffer(bytes(64), "f4")),
        "amplitudes: .*hemisphere": lambda: caps.heights([[0, 0]], 2, 1),
        "radii: a spherical cap is round": lambda: caps.heights([[0, 0]], 1, [[1, 2]]),
        "points: must have the shape": lambda: bumpfit.Field(points.T),
        "points: row 1": lambda: bumpfit.Field([[0, 0], [np.nan, 0]]),
        "points: there must be": lambda: bumpfit.Field(np.empty((0, 2))),
        'profile: "gausian" is unknown': lambda: bumpfit.Field(points, "gausian"),
        "profile: is not finite": lambda: bumpfit.Field(points, lambda rho: 1 / rho),
        "profile: must return a value": lambda: bumpfit.Field(points, lambda rho: [1, 0]),
        "reach: must be above 0": lambda: bumpfit.Field(points, np.cos, reach=0),
        "reach: goes only": lambda: bumpfit.Field(points, "gaussian", reach=3),
        "conics: need a field": lambda: caps.heights(*bump, conics=1),
        "conics: row 0": lambda: conic.heights(*bump, conics=np.nan),
        "conics: must be a scalar": lambda: conic.heights(*bump, conics=[0, 0]),
        "amplitudes: .*its conic": lambda: conic.heights(*bump, conics=1),
        "table: cannot replace": lambda: conic.heights(*bump, table=[1, 0]),
        "table: is needed": lambda: bumpfit.Field(points, reach=3).heights(*bump),
        "table: must end with 0": lambda: field.heights(*bump, table=[1, 0.5]),
        "table: row 1": lambda: field.surface(*bump, table=[1, np.nan, 0]),
        r"table: .*\(N,\).*\(1,\)": lambda: field.heights(*bump, table=[0]),
        r"slope_gradient: .*\(16, 2\)": lambda: field.pull_back(
            np.ones(16), *bump, slope_gradient=np.ones(16)
        ),
        "slope_gradient: row 0": lambda: field.pull_back(
            np.ones(16), *bump, slope_gradient=np.full((16, 2), np.nan)
        ),
        "out: must hold 2 arrays": lambda: field.surface(*bump, out=[None]),
        "reduce: .* is unknown": lambda: bumpfit.Field(points, reduce="mean"),
        "device: .* is unknown": lambda: bumpfit.Field(points, device="gpu"),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("profile", ["gaussian", "inverse_quadratic", "wendland"])
@pytest.mark.parametrize("scattered", [False, True])
def test_extreme_bumps_are_refused_or_give_numbers(profile, scattered, device):
    random = np.random.default_rng(0)
    points = random.random((600, 2)) if scattered else plain.grid(25)
    field = bumpfit.Field(points, profile, device=device)
    sizes = [1e-20, 3e-9, 1e-4, 1, 1e4, 3e8, 1e20]
    served = 0
    for _ in range(200):
        centers = random.choice([0, 0.5, *sizes], (1, 2))
        bumps = (
            centers,
            1,
            random.choice(sizes, (1, 2))[:, : random.integers(1, 3)].squeeze()[None],
            30,
        )
        try:
            results = [field.heights(*bumps), *field.pull_back(np.ones(len(points)), *bumps)]
        except ValueError as error:
            assert str(error).startswith(("centers", "radii"))
            continue
        assert not any(np.isnan(result).any() for result in results), bumps
        served += 1
    assert served >= 5
