#!/usr/bin/env bash
# Builds the checkout's wheels into build/wheel, and tests them. It needs micromamba.
# WHEEL_WORK names another folder for the environments and the build, which later runs use again.
set -euo pipefail
work=$(realpath -m "${WHEEL_WORK:-$(dirname "$0")/../build/wheel-work}")
cd "$(dirname "$0")/.."
command -v micromamba >/dev/null || {
  echo "The wheels are built with conda-forge's compilers. Put micromamba on the path." >&2
  exit 1
}

# The wheel for 3.12 serves every later Python, and is tried on the newest too.
newest=3.14
tools=$work/tools
# bundle.py takes files and licences from the downloaded packages, so they stay here.
export CONDA_PKGS_DIRS=$work/packages
if ! cat environment.yml packaging/wheel/environment.yml | cmp -s - "$tools/made-from"; then
  rm -rf "$tools"
  micromamba create -q -y -p "$tools" -f environment.yml -f packaging/wheel/environment.yml
  cat environment.yml packaging/wheel/environment.yml >"$tools/made-from"
fi
for version in 3.11 3.12 $newest; do
  [[ -x $work/python$version/bin/pip ]] || micromamba create -q -y -p "$work/python$version" \
    --override-channels -c conda-forge "python=$version" pip
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
rm -rf build/wheel
mkdir -p build/wheel
(
  unset CFLAGS CXXFLAGS CUDAFLAGS CUDAARCHS LDFLAGS
  export CONDA_PREFIX=$tools PATH=$tools/bin:$PATH PIP_ROOT_USER_ACTION=ignore
  export CXX=$tools/bin/g++ CUDAHOSTCXX=$tools/bin/g++ CUDACXX=$tools/bin/nvcc
  export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
  options=(-DBUMPFIT_ALL_TARGETS=ON -DBUMPFIT_GDAL=REQUIRED -DGDAL_RUNTIME=libgdal-bumpfit.so)
  cmake --fresh -S . -B "$work/core" -G Ninja --log-level=WARNING -DBUMPFIT_BUILD_TESTS=OFF "${options[@]}"
  cmake --build "$work/core" --target bumpfit

  for version in 3.11 3.12; do
    echo "== the wheel for Python $version"
    python=$work/python$version/bin/python
    raw=$scratch/$version
    "$python" -m pip install -q 'auditwheel==6.*' 'nanobind==3.1.*' scikit-build-core wheel
    # Python 3.11 is older than this interface, and gets a wheel of its own.
    CMAKE_ARGS="${options[*]}" "$python" -m pip wheel -q --no-deps --no-build-isolation -w "$raw" \
      -C wheel.py-api=cp312 -C "build-dir=$work/module$version" -C "cmake.define.BUMPFIT_REUSE=$work/core" .
    "$python" -m wheel tags --remove --platform-tag manylinux_2_28_x86_64 "$raw"/*.whl >/dev/null
    "$python" -m wheel unpack -d "$raw" "$raw"/*.whl >/dev/null
    "$python" -B packaging/wheel/bundle.py "$raw"/*/ "$tools"
    "$python" -m wheel pack -d build/wheel "$raw"/*/ >/dev/null
  done
)

scripts/test-wheel.sh "$work" $newest
