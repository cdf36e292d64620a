"""Whole jobs, from a config to a mesh."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _core
from ._arrays import Doubles
from ._config import Config
from ._progress import ProgressBar, is_watched
from ._result import Bumps, Result, RunFailedError, bumps_of

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Step:
    """The state of a run, as `on_step` gets it."""

    step: int
    """This many steps have been taken."""
    steps: int
    """This many are planned, as far as that is known."""
    loss: float
    """The weighted sum of `losses`."""
    losses: tuple[float, ...]
    """The value of each entry before this step. Early in a run a picture's is softened."""
    bumps: Bumps
    """The bumps after this step, in the form of `Result.bumps`."""


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turns the first Ctrl-C into an event, so that a run can end with its best state."""
    pressed = threading.Event()
    is_ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )

    def handle(*_: object) -> None:
        if pressed.is_set():
            raise KeyboardInterrupt
        pressed.set()

    if is_ours:
        signal.signal(signal.SIGINT, handle)
    try:
        yield pressed
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def _run(
    config: PathLike | Mapping[str, Any],
    output: PathLike | None,
    fits: bool,
    device: str,
    on_step: Callable[[Step], object] | None,
    shows_progress: bool,
) -> Result:
    given = Config(config)
    # The job only borrows the functions in here, so this must outlive its run.
    native = given.given()
    job = _core.Job(given.file, given.text, native, fits)
    folder = None if output is None else Path(output).absolute()
    if folder:
        job.check_folder(folder)
    bar = ProgressBar()

    with _deferred_interrupt() as pressed:

        def observe(
            step: int, steps: int, loss: float, losses: list[float], table: Doubles | None
        ) -> bool:
            if shows_progress:
                bar.show(step, steps, loss)
            answer = None
            if on_step is not None and table is not None:
                answer = on_step(Step(step, steps, loss, tuple(losses), bumps_of(table)))
            return not pressed.is_set() and (answer is None or bool(answer))

        try:
            job.run(str(device), observe, on_step is not None)
        finally:
            bar.close()
        result = Result(job, given, folder)

    if pressed.is_set():
        interrupt = KeyboardInterrupt("its `result` holds the best state so far")
        interrupt.result = result  # type: ignore[attr-defined]
        raise interrupt
    # A caller who stops a run asks for its state, and finds any failures in the report.
    if result.report["failures"] and result.report["stop_reason"] != "interrupted":
        raise RunFailedError(result)
    return result


def optimize(
    config: PathLike | Mapping[str, Any],
    output: PathLike | None = None,
    device: str = "auto",
    on_step: Callable[[Step], object] | None = None,
    *,
    progress: bool | None = None,
) -> Result:
    """Fits a design, as `bumpfit optimize` does. The program's warnings become Python's.

    Args:
        config: A path, or a dict with a config's keys. In a dict, an array may stand for a raster
            or a picture, and a pair (vertices, faces) for a mesh file. A loss
            {"type": "custom", "function": f} calls f(heights) for its value and its gradient.
        output: The folder to write to. With none, nothing is written.
        device: "auto", "cpu" or "cuda".
        on_step: It is called with a `Step` after every step, and stops the run by returning
            False. The result is then the best state so far.
        progress: Whether to draw a bar. By default there is one in a terminal or a notebook.

    Raises:
        ValueError: The config or one of its inputs is bad.
        RunFailedError: The result breaks a limit, cannot be made or plainly misses its target. The
            exception's `result` holds it, and `output` has every file but the part.
        RuntimeError: The device is missing or fails.
        KeyboardInterrupt: Ctrl-C was pressed. The exception's `result` holds the best state so
            far, which has also been written to `output`.
    """
    if on_step is not None and not callable(on_step):
        raise ValueError("on_step: must be a function of one Step")
    shows_progress = is_watched() if progress is None else progress
    return _run(config, output, True, device, on_step, shows_progress)


def apply(
    config: PathLike | Mapping[str, Any],
    output: PathLike | None = None,
    device: str = "auto",
    on_step: Callable[[Step], object] | None = None,
) -> Result:
    """Displaces the mesh by the field as it is written, as `bumpfit apply` does.

    The arguments are those of `optimize`. It takes no step, and computes in double on the CPU.
    """
    return _run(config, output, False, device, on_step, False)
