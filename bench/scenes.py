"""Renders exported scenes in Mitsuba 3, unedited, and compares each with bumpfit's own trace."""

import argparse
import tempfile
from pathlib import Path

import mitsuba as mi
import numpy as np
from timing import run_json

LEAST_CORRELATION = 0.98


def compare(program: Path, config: Path, folder: Path) -> bool:
    command = "apply" if config.name == "result.json" else "optimize"
    run_json(program, command, config, "--set", "export.scene=true", "-o", folder)
    run_json(program, "verify", config, folder / "solid.obj", "--images", "-o", folder)
    ours = np.load(folder / "traced-0.npy")
    theirs = np.array(mi.render(mi.load_file(str(folder / "scene.xml"))))[..., 0]
    turns = (theirs, theirs[:, ::-1], theirs[::-1], theirs[::-1, ::-1])
    same, *turned = (np.corrcoef(ours.ravel(), image.ravel())[0, 1] for image in turns)
    print(f"| {config} | {same:.4f} | {max(turned):.2f} | {theirs.max():.2f} |", flush=True)
    return bool(same >= LEAST_CORRELATION)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the bumpfit to check")
    parser.add_argument("configs", type=Path, nargs="+", help="or results; a caustic comes first")
    arguments = parser.parse_args()
    mi.set_variant("llvm_ad_rgb")
    print("| config | correlation | best of the flipped images | brightest pixel |")
    with tempfile.TemporaryDirectory() as folder:
        agree = [compare(arguments.program, config, Path(folder)) for config in arguments.configs]
    raise SystemExit(0 if all(agree) else 1)


if __name__ == "__main__":
    main()
