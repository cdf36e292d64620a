"""bumpfit.optimize and bumpfit.apply."""

import json
import os
import signal
import threading

import bumpfit
import numpy as np
import plain
import pytest
from plain import assert_near

X, Y = np.meshgrid(np.arange(33.0), np.arange(24.0)[::-1])
HILLS = (
    2
    + 3 * np.exp(-((X - 9) ** 2 + (Y - 6) ** 2) / 18)
    - np.exp(-((X - 22) ** 2 + (Y - 15) ** 2) / 32)
)
# These are the hills in the order of the vertices of their grid.
WANTED = HILLS[::-1].ravel()
GRID = {"grid": {"size": [32, 23], "vertices": [33, 24]}}


def height_fit(target=HILLS, **keys):
    losses = [{"type": "height", "target": target}]
    return {"grow": {"count": 4}, "optimizer": {"steps": 300}, "losses": losses} | keys


def custom_fit(function, **keys):
    losses = [{"type": "custom", "function": function}]
    return {"mesh": GRID, "grow": {"count": 4}, "losses": losses} | keys


def test_a_height_fit_gives_the_commands_bits_and_writes_nothing(
    command, tmp_path, monkeypatch, device
):
    monkeypatch.chdir(tmp_path)
    result = bumpfit.optimize(height_fit(), device=device)
    assert not list(tmp_path.iterdir())
    np.save("hills.npy", HILLS)
    assert np.array_equal(
        result.vertices, command("optimize", height_fit("hills.npy"), "--device", device)
    )
    assert np.array_equal(result.vertices, bumpfit.optimize("c.json", device=device).vertices)
    assert_near(result.vertices[:, 2], WANTED, 0.01)
    assert result.faces.shape == (2 * 32 * 23, 3)
    assert (
        result.report["losses"] == json.loads((tmp_path / "cli/report.json").read_text())["losses"]
    )
    assert result._repr_png_().startswith(b"\x89PNG")

    bumps, plane = result.bumps, result.config["field"]
    points = result.vertices[:, :2]
    level = plane["offset"] + (points - [16, 11.5]) @ plane["tilt"]
    heights = bumpfit.Field(points).heights(bumps.center, bumps.amplitude, bumps.radius)
    assert_near(heights + level, result.vertices[:, 2], 1e-5)
    assert np.array_equal(bumpfit.apply(result.config | {"bumps": bumps}).vertices, result.vertices)


def test_a_caustic_from_an_array_gives_the_bits_of_the_same_png(command, tmp_path):
    image = pytest.importorskip("PIL.Image")
    picture = np.uint8(120 + 100 * np.random.default_rng(0).random((8, 8, 3)))
    image.fromarray(picture).save(tmp_path / "p.png")

    def lens(target):
        return {
            "mesh": {"grid": {"size": [20, 20], "vertices": [33, 33]}},
            "field": {"detail": {"cells": 16}},
            "optimizer": {"steps": 60},
            "losses": [{"type": "caustic", "target": target, "resolution": 16, "distance": 60}],
        }

    result = bumpfit.optimize(lens(picture))
    assert np.array_equal(result.vertices, command("optimize", lens("p.png")))
    report = json.loads((tmp_path / "cli/report.json").read_text())
    wall_error = report["losses"][0]["wall_error"]
    assert result.report["losses"][0]["wall_error"] == pytest.approx(wall_error, abs=1e-3)
    assert np.array_equal(bumpfit.apply(result.config).vertices, result.vertices)
    result.write(tmp_path / "py")
    assert np.array_equal(command("apply", "py/result.json"), result.vertices)
    again = json.loads((tmp_path / "cli/report.json").read_text())
    assert again["losses"][0]["wall_error"] == wall_error


@pytest.mark.parametrize("has_mesh", [False, True])
def test_meshes_from_arrays_are_written_so_that_the_command_goes_on(command, tmp_path, has_mesh):
    scan = bumpfit.optimize(height_fit())
    pair = (scan.vertices / 7, scan.faces)
    flat = {"mesh": (pair[0] * [1, 1, 0], scan.faces)} if has_mesh else {}
    result = bumpfit.optimize(height_fit(pair, **flat), tmp_path / "py")
    assert_near(result.vertices, pair[0], 1e-3)
    assert np.array_equal(result.faces, scan.faces)
    assert np.array_equal(command("apply", "py/result.json"), result.vertices)
    assert np.array_equal(bumpfit.apply(result.config).vertices, result.vertices)


def test_on_step_sees_every_step_and_stops_the_run(capsys):
    steps = []

    def on_step(step):
        steps.append(step)
        return None if step.step < 20 else step.step < 40

    result = bumpfit.optimize(height_fit(), on_step=on_step, progress=True)
    assert [step.step for step in steps] == list(range(1, 41))
    assert steps[-1].loss == steps[-1].losses[0] < steps[0].loss
    assert steps[-1].bumps.center.shape == (len(steps[-1].bumps), 2)
    assert (result.report["steps"], result.report["stop_reason"]) == (40, "interrupted")
    assert "step 1/300" in capsys.readouterr().err
    watched = bumpfit.optimize(height_fit(), on_step=lambda _: None)
    assert np.array_equal(watched.vertices, bumpfit.optimize(height_fit()).vertices)
    with pytest.raises(ZeroDivisionError):
        bumpfit.optimize(height_fit(), on_step=lambda _: 1 / 0)


def test_ctrl_c_from_another_thread_ends_an_endless_run_with_its_best_state(tmp_path):
    # A job that a shell starts in the background inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread can run only if the job lets go of the GIL.
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        bumpfit.optimize(height_fit(optimizer={"steps": 5 * 10**6}), tmp_path)
    assert caught.value.result.report["stop_reason"] == "interrupted"
    assert (tmp_path / "surface.obj").exists()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize(("scale", "level", "unit"), [(1, 0, 1), (1e-5, 0, 1e-3), (300, 1e5, 1e6)])
def test_a_custom_loss_drives_growth_in_any_units(scale, level, unit, device):
    wanted = level + scale * WANTED

    def loss(heights):
        return unit * np.mean((heights - wanted) ** 2), 2 * unit * (heights - wanted) / len(wanted)

    result = bumpfit.optimize(custom_fit(loss), device=device)
    assert np.std(result.vertices[:, 2] - wanted) < 0.01 * np.std(wanted)
    assert result.report["losses"][0]["final"] == pytest.approx(
        loss(result.vertices[:, 2])[0], 1e-3
    )
    assert result.config["losses"][0]["function"] is loss


def test_a_custom_loss_keeps_bounds_and_limits_and_its_result_opens(command, tmp_path):
    def loss(heights):
        return np.abs(heights - WANTED).sum(), np.sign(heights - WANTED)

    config = custom_fit(loss, field={"bounds": {"radius": [3.5, 5]}})
    config["losses"].append({"type": "depth", "max": 2})
    result = bumpfit.optimize(config, tmp_path / "py")
    assert result.report["losses"][0]["final"] < 0.6 * result.report["losses"][0]["initial"]
    assert np.ptp(result.vertices[:, 2]) < 2.04
    assert ((result.bumps.radius >= 3.5) & (result.bumps.radius <= 5)).all()
    assert np.array_equal(command("apply", "py/result.json"), result.vertices)
    with pytest.raises(ValueError, match=r'losses.0: a custom loss needs its "function"'):
        bumpfit.optimize(tmp_path / "py/result.json")


def test_a_custom_loss_of_slopes_fits_detail_and_one_of_heights_fits_a_cloud():
    def slopes(heights):
        errors = [np.diff((heights - WANTED).reshape(24, 33), axis=k) for k in (0, 1)]
        spread = (np.diff(e, axis=k, prepend=0, append=0) for k, e in enumerate(errors))
        return sum((e**2).sum() for e in errors), -2 * sum(spread).ravel()

    config = custom_fit(slopes, field={"detail": {"cells": 16}})
    del config["grow"]
    assert np.std(bumpfit.optimize(config).vertices[:, 2] - WANTED) < 0.01 * np.std(WANTED)

    cloud = (np.pad(plain.grid(20), [(0, 0), (0, 1)]), None)
    wanted = np.exp(-np.sum((cloud[0][:, :2] - 0.4) ** 2, 1) / 0.05)
    config = custom_fit(lambda h: (np.sum((h - wanted) ** 2), 2 * (h - wanted)), mesh=cloud)
    assert_near(bumpfit.optimize(config).vertices[:, 2], wanted, 0.02)


def test_a_gradient_that_forgets_its_factor_is_warned_of():
    with pytest.warns(UserWarning, match="losses.0.function: its gradient does not match"):
        bumpfit.optimize(
            custom_fit(lambda h: (np.mean((h - WANTED) ** 2), h - WANTED), optimizer={"steps": 5})
        )


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (5, "config: must be a path or a dict"),
        ("missing.json", "missing.json"),
        (height_fit(grwo={}), "grwo: unknown key"),
        (height_fit(field={"offset": np.float32("nan")}), "field.offset: must be finite"),
        (height_fit(field={"profile": np.exp}), "field.profile: a config cannot hold"),
        (height_fit(bumps=np.ones((2, 3))), "bumps.0: must be a pair"),
        (height_fit(np.ones(5)), "losses.0.target: has the shape"),
        (height_fit(np.ones((0, 5))), "losses.0.target: claims"),
        (height_fit(HILLS * np.inf), "losses.0.target: row 1, column 1 is infinite"),
        (height_fit(HILLS * 1j), "losses.0.target: must hold real numbers"),
        (height_fit(mesh=(np.eye(3), [[0, 1, 3]])), "mesh.file: faces: must count"),
        (height_fit(mesh=(np.eye(3), [[0.0, 1, 2]])), "mesh.file: faces: must hold whole"),
        (height_fit(mesh=(np.eye(2), [[0, 1, 1]])), "mesh.file: vertices: must have the shape"),
        (height_fit(mesh={"file": np.eye(3)}), "mesh.file: must be a file or a pair"),
        (custom_fit(None), "losses.0.function: must be a function"),
        (custom_fit(lambda h: 1.0), "losses.0.function: must return a pair"),
        (custom_fit(lambda h: (1, h[1:])), "losses.0.function: must return one number"),
        (custom_fit(lambda h: (1, h * np.nan)), "losses.0.function: .* not finite"),
        (custom_fit(lambda h: (-1, h)), "losses.0.function: .* must not be negative"),
    ],
)
def test_bad_configs_are_refused_by_key(config, message):
    with pytest.raises(ValueError, match=message):
        bumpfit.optimize(config)


@pytest.mark.parametrize("writes", [False, True])
def test_a_failed_run_raises_with_its_result_and_makes_no_part(tmp_path, writes):
    config = {
        "mesh": {"grid": {"size": 9, "vertices": [9, 9]}},
        "bumps": [{"center": [4.5, 4.5], "radius": 2, "amplitude": 1}],
        "losses": [{"type": "depth", "max": 0.1}],
        "export": {"solid": {"thickness": 1}},
    }
    with pytest.raises(bumpfit.RunFailedError, match="depth limit") as raised:
        bumpfit.apply(config, tmp_path if writes else None)
    result = raised.value.result
    assert result.vertices[:, 2].max() == pytest.approx(1)
    assert (tmp_path / "surface.obj").exists() == writes
    with pytest.raises(bumpfit.RunFailedError):
        result.write(tmp_path)
    assert not list(tmp_path.glob("solid.*"))
