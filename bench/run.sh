#!/usr/bin/env bash
# Builds bumpfit, installs the peers into a throwaway environment and prints a table:
#   run.sh                      steps, beside Dr.Jit, JAX and PyTorch
#   run.sh lens PICTURE         a whole lens beside Mitsuba, which takes over a processor hour
#   run.sh jobs PICTURE COMMIT  whole jobs, beside the bumpfit of another commit
set -euo pipefail
picture=${2:+$(realpath "$2")}
cd "$(dirname "$0")/.."

scripts/install-deps.sh libllvm19 python3-dev python3-venv time
scripts/build.sh
peers=$(mktemp -d)
trap 'rm -rf "$peers"' EXIT
python3 -m venv "$peers"
if [[ ${1:-} == lens ]]; then
  "$peers/bin/pip" install -q mitsuba numpy pillow
  "$peers/bin/python" bench/lens.py build/release/bin/bumpfit "$picture"
  exit
fi
if [[ ${1:-} == jobs ]]; then
  "$peers/bin/pip" install -q numpy
  mkdir "$peers/other"
  git archive "${3:?name the commit to compare with}" | tar -x -C "$peers/other"
  cmake --preset release -S "$peers/other" -DBUMPFIT_CUDA=OFF -DBUMPFIT_BUILD_TESTS=OFF >/dev/null
  cmake --build "$peers/other/build/release" --parallel "$(nproc)" --target bumpfit >/dev/null
  "$peers/bin/python" bench/jobs.py build/release/bin/bumpfit \
    "$peers/other/build/release/bin/bumpfit" --picture "$picture"
  exit
fi
"$peers/bin/pip" install -q drjit jax mitsuba numpy torch .
"$peers/bin/python" bench/compare.py build/release/bin/bumpfit
"$peers/bin/python" bench/machine.py build/release/bin/bumpfit
"$peers/bin/python" bench/layers.py
"$peers/bin/python" bench/mitsuba_example.py
"$peers/bin/python" bench/render.py
