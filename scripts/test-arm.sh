#!/usr/bin/env bash
# Cross-compiles for 64-bit Arm on Debian, and runs the engines' tests under qemu.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-deps.sh g++-aarch64-linux-gnu qemu-user
root=$PWD/build/arm64-root
# Some of the Arm libraries cannot be installed beside the host's, so they are only unpacked.
if [[ ! -e $root/complete ]]; then
  mkdir -p "$root"/apt/{lists,archives}/partial
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$root/apt"
    -o Dir::State::status=/dev/null -o Dir::Cache="$root/apt" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  mapfile -t libraries < <(grep -oE '[a-z0-9-]+-dev\b|fonts-[a-z-]+' scripts/install-deps.sh)
  "${apt[@]}" install --download-only --no-install-recommends libc6-dev "${libraries[@]}"
  for package in "$root"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
  find "$root" -lname '/*' -print0 | while read -rd '' link; do
    ln -sfn "$root$(readlink "$link")" "$link"
  done
  touch "$root/complete"
fi

cmake --preset release -B build/arm64 --toolchain cmake/arm64.cmake -DCMAKE_SYSROOT="$root" \
  -DBUMPFIT_CUDA=OFF -DBUMPFIT_WARNINGS_AS_ERRORS=ON --log-level=WARNING
cmake --build build/arm64 --parallel "$(nproc)"
qemu-aarch64 -L "$root" build/arm64/bin/bumpfit_tests --device=cpu \
  --source-file='*/engine_test.cpp,*/lattice_test.cpp,*/primitives_test.cpp'
