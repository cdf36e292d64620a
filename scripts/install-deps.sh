#!/usr/bin/env bash
# Installs whichever Debian packages the build lacks, and any others named as arguments.
set -euo pipefail

packages=(
  g++ cmake ninja-build
  doctest-dev fonts-dejavu-core gdal-bin libcli11-dev libeigen3-dev libexif-dev libfmt-dev
  libfreetype-dev libgdal-dev libhwy-dev libjpeg-dev liblcms2-dev libmuparser-dev libnanoflann-dev
  libopenexr-dev libpng-dev libtbb-dev libtinyobjloader-dev libunistring-dev libxxhash-dev libzip-dev
  libpugixml-dev nlohmann-json3-dev zlib1g-dev
  "$@"
)

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian, so nothing is installed. The build needs: ${packages[*]}" >&2
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null || true)
  [[ $status == *installed && $status != *-installed ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

echo "Installing ${missing[*]}" >&2
as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
