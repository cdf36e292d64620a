#!/usr/bin/env bash
# Installs a build, build/release or the folder named, into a scratch folder. From there it runs the
# commands of the manual's walk-throughs and of its library page, as they stand.
set -euo pipefail
build=$(realpath "${1:-$(dirname "$0")/../build/release}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$build" --prefix "$scratch/prefix" >/dev/null
export PATH=$scratch/prefix/bin:$PATH
# A plugin or a Python module that links the library is loaded in this way.
library=$(find "$scratch/prefix" -name libbumpfit.so)
python3 -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])' "${library:?}"

for name in scan lens led lenslets measure curved library; do
  echo "== docs/$name.md"
  mkdir "$scratch/$name"
  cd "$scratch/$name"
  awk '/^```$/ { inside = 0 } inside; /^```sh$/ { inside = 1 }' \
    "$scratch/prefix/share/doc/bumpfit/docs/$name.md" >commands.sh
  test -s commands.sh
  bash -euo pipefail commands.sh
done
