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

# Parsing the headers takes most of clang-tidy's time, so it gets each layer's sources as one unit.
# Its analyzer follows such a unit into its sources only if the path has the word UnifiedSource.
lint=build/lint-UnifiedSource
cmake --preset release -B $lint -DBUMPFIT_UNITY=ON -DBUMPFIT_PYTHON=ON \
  -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DPython_EXECUTABLE="$PWD/$tools/bin/python" --log-level=WARNING >/dev/null
tidy=(clang-tidy-22 --config-file=.clang-tidy --quiet)
exec 2> >(grep -v 'warnings generated' >&2)
sed -n 's/^ *"file": "\(.*\.c[px][px]\)",\?$/\1/p' $lint/compile_commands.json | grep -v site-packages | sort -u |
  xargs -d '\n' -n 1 -P "$(nproc)" "${tidy[@]}" -p $lint
# Only a build without GDAL compiles this source.
"${tidy[@]}" core/io/raster/gdal_absent.cpp -- -std=c++20 -I.
