"""The `bumpfit` command, which is the compiled program that lies inside this package."""

import os
import sys
from pathlib import Path

from . import _core


def main() -> None:
    """Replaces this process by the program."""
    os.execv(Path(_core.__file__).parent / "bin" / "bumpfit", ["bumpfit", *sys.argv[1:]])


if __name__ == "__main__":
    main()
