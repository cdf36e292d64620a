#!/usr/bin/env bash
# Runs libFuzzer under ASan and UBSan on the readers named, or on all, for FUZZ_SECONDS each and
# FUZZ_JOBS at a time. Findings and logs stay in build/fuzz/<reader>.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-deps.sh clang libclang-rt-dev python3
scripts/build.sh
CXX=clang++ cmake --preset fuzz --log-level=WARNING
cmake --build build/fuzz --parallel "$(nproc)" --target bumpfit_fuzz
python3 tests/fuzz/make_seeds.py build/release/bin/bumpfit build/fuzz

fuzz() {
  local folder=$PWD/build/fuzz/$1
  BUMPFIT_FUZZ_READER=$1 BUMPFIT_FUZZ_FOLDER=$folder build/fuzz/bin/bumpfit_fuzz "$folder/corpus" \
    -max_total_time="${FUZZ_SECONDS:-600}" -max_len=4096 -timeout=30 -malloc_limit_mb=4096 \
    -artifact_prefix="$folder/" >"$folder/log" 2>&1
  local status=$?
  echo "$1: $(tail -n 1 "$folder/log")"
  return $status
}
export -f fuzz
(($# > 0)) ||
  set -- obj stl ply 3mf xyz csv asc grd npy npz x3p sdf ies ldt centers picture json checkpoint
# shellcheck disable=SC2016
printf '%s\n' "$@" | xargs -n 1 -P "${FUZZ_JOBS:-$(nproc)}" bash -c 'fuzz "$0"'
