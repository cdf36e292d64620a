#!/usr/bin/env bash
# The GPU pack's run.sh: checks and times a device, `cuda` unless another is named. The time limits
# add up to under 8 minutes. Exits 0 only if the device was there and nothing failed.
set -uo pipefail
pack=$(cd "$(dirname "$0")" && pwd)
device=${1:-cuda}
summary=
status=0

note() { summary+=$(printf '%-24s %s' "$1" "$2")$'\n'; }

stage() {
  local name=$1 limit=$2 start=$SECONDS
  shift 2
  echo "== $name"
  timeout --kill-after=2 "$limit" "$@"
  case $? in
    0) note "$name" "passed in $((SECONDS - start)) s" && return ;;
    77) note "$name" "skipped" ;;
    124 | 137) note "$name" "FAILED: not done in $limit s" ;;
    *) note "$name" "FAILED" ;;
  esac
  status=1
  return 1
}

sanitize() {
  # Started without the pack's loader where the host allows, as the tool expects of a program.
  local tests=("$pack/libexec/bumpfit_tests")
  export LD_LIBRARY_PATH=$pack/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  "${tests[@]}" --version >/dev/null 2>&1 || tests=("$pack/bin/bumpfit_tests")
  for tool in memcheck racecheck initcheck synccheck; do
    stage "compute-sanitizer $tool" 35 compute-sanitizer --tool "$tool" --error-exitcode 1 \
      --target-processes all "${tests[@]}" --device=cuda \
      --test-case='every loss agrees*,a saved state*,*culled in levels*,identical bumps*'
  done
}

if stage selfcheck 30 "$pack/bin/bumpfit" selfcheck --device "$device"; then
  stage tests 100 "$pack/bin/bumpfit_tests" --test-suite=device --device="$device"
  if python3 -c 'import numpy' 2>/dev/null; then
    workloads=(tiny)
    [[ $device != cuda ]] || workloads=(seed large)
    stage benchmark 150 python3 -u "$pack/bench/compare.py" "$pack/bin/bumpfit" --device "$device" \
      --workloads "${workloads[@]}"
  else
    note "peers" "skipped: no Python with NumPy"
    stage benchmark 30 "$pack/bin/bumpfit" bench "$pack/share/bumpfit/configs/island.json" \
      --device "$device"
  fi
  python=(env "LD_LIBRARY_PATH=$pack/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "PYTHONPATH=$pack/python" python3)
  if "${python[@]}" -c 'import bumpfit, pytest' 2>/dev/null; then
    stage "Python layers" 50 "${python[@]}" -m pytest -q -x -p no:cacheprovider \
      "$pack/python/test_layers.py" --device "$device"
  else
    note "Python layers" "skipped: no pytest, or the pack has no module for this Python"
  fi
  if [[ $device == cuda ]] && command -v compute-sanitizer >/dev/null; then
    sanitize
  else
    note compute-sanitizer "skipped: not installed, or not a GPU"
  fi
fi
printf '\n%s' "$summary"
exit $status
