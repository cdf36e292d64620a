#!/usr/bin/env bash
# Makes build/venv, with what the Python package's build, tests and checks need, and any packages
# that are named as arguments. VENV names another folder, and PYTHON another interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."

# Dr.Jit compiles its kernels with LLVM.
scripts/install-deps.sh libllvm19 python3-dev python3-venv
venv=${VENV:-build/venv}
[[ -x $venv/bin/pip ]] || "${PYTHON:-python3}" -m venv "$venv"
"$venv/bin/pip" install -q --disable-pip-version-check 'jax==0.10.*' 'mitsuba==3.9.*' 'mypy==1.18.*' \
  'nanobind==3.1.*' 'numpy==2.3.*' pillow pytest \
  'cadquery-ocp-novtk==8.0.*' 'ruff==0.14.*' "$@"
