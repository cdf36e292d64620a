"""Gives values to the names that the README's Python uses. Its code is appended to this."""

import bumpfit  # noqa: F401
import drjit.llvm.ad as llvm
import numpy as np

points = np.random.default_rng(0).random((1000, 2))
centers = llvm.Array2f([0.3, 0.7], [0.4, 0.6])
amplitudes = llvm.Float(1, -1)
radii = llvm.Float(0.1, 0.2)
config = {"grow": {"count": 10}, "losses": [{"type": "height", "target": "scan.png"}]}
