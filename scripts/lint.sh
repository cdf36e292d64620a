#!/usr/bin/env bash
# Format and static checks.
set -euo pipefail
cd "$(dirname "$0")/.."

# Before release 22 clang-tidy also walks the system headers, which takes five times as long.
scripts/install-deps.sh clang-format clang-tidy-22 git shellcheck
scripts/python-env.sh
files() { git ls-files -z --cached --others --exclude-standard "$@"; }

files '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror
files '*.sh' '*.bash' .ci/run | xargs -0 shellcheck

tools=build/venv
$tools/bin/ruff check
$tools/bin/ruff format --check
files '*.py' '*.pyi' ':!tests/python' | xargs -0 $tools/bin/mypy

# clang-tidy needs a compile command for each source.
cmake --preset release -B build/lint -DBUMPFIT_UNITY=OFF -DBUMPFIT_PYTHON=ON \
  -DPython_EXECUTABLE="$PWD/$tools/bin/python" --log-level=WARNING >/dev/null
# Without nvcc there are no CUDA headers for the one file that needs them.
grep -q cuda_stream build/lint/compile_commands.json || unbuilt=':!kernels/cuda/cuda_stream.cpp'
files '*.cpp' ${unbuilt:+"$unbuilt"} | xargs -0 -n 1 -P "$(nproc)" clang-tidy-22 -p build/lint --quiet 2> >(grep -v 'warnings generated' >&2)
