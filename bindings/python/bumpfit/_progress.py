"""A progress bar on standard error."""

import sys
import time

_WIDTH = 30
# A notebook sends a message for each drawing, so they stay rare.
_SECONDS_BETWEEN_DRAWINGS = 0.2


def is_watched() -> bool:
    """Returns whether a terminal or a notebook would show the bar to someone."""
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


class ProgressBar:
    """One line that is drawn over and over."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._next = self._start
        self._length = 0

    def show(self, step: int, steps: int, loss: float) -> None:
        now = time.monotonic()
        if now < self._next and step < steps:
            return
        self._next = now + _SECONDS_BETWEEN_DRAWINGS
        bar = ("#" * (_WIDTH * step // max(steps, 1))).ljust(_WIDTH, ".")
        left = (now - self._start) / max(step, 1) * (steps - step)
        line = f"[{bar}] step {step}/{steps}  loss {loss:.4e}  {left:.0f} s left"
        print("\r" + line.ljust(self._length), end="", file=sys.stderr, flush=True)
        self._length = len(line)

    def close(self) -> None:
        if self._length > 0:
            print(file=sys.stderr, flush=True)
