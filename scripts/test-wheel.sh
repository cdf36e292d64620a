#!/usr/bin/env bash
# test-wheel.sh WORK NEWEST tests the wheels in build/wheel as users get them. scripts/wheel.sh calls
# it with the folder of its environments and the newest Python there.
set -euo pipefail
work=$(realpath "$1")
newest=$2
cd "$(dirname "$0")/.."
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PIP_ROOT_USER_ACTION=ignore PIP_DISABLE_PIP_VERSION_CHECK=1

fail() {
  echo "$*" >&2
  exit 1
}

# blocks LANGUAGE PAGE prints that language's blocks of code.
blocks() { awk -v start='```'"$1" '/^```$/ { inside = 0 } inside; $0 == start { inside = 1 }' "$2"; }

# Runs a command with nothing of our environment, and with the virtual environment first on the path.
bare() { env -i HOME="$scratch" PATH="$venv/bin:/usr/bin:/bin" "$@"; }

# logged LOG COMMAND... does the same, and has the loader note each library that it starts.
logged() { bare LD_DEBUG=libs "LD_DEBUG_OUTPUT=$PWD/$1.log" "${@:2}"; }
loaded() { sed -n 's/.*calling init: //p' "$1".log.* | sort -u | xargs -d '\n' realpath; }

# expect_only LOG PATH... fails if the log has a library that is neither glibc's nor under a path.
expect_only() {
  loaded "$1" >libraries
  grep -q "/libgdal-bumpfit.so$" libraries || fail "The loader did not log the wheel's GDAL."
  ! grep -vF "$(printf '%s\n' "${@:2}")" libraries |
    grep -vE '/(ld-linux-x86-64|libc|libdl|libm|libpthread|librt|libutil)\.so\.[0-9]$|/gconv/' ||
    fail "These libraries come from outside the wheel."
}

for wheel in build/wheel/*.whl; do
  echo "== $wheel"
  (($(stat -c %s "$wheel") < 60000000)) || fail "It has 60 MB or more."
  report=$("$work/python3.12/bin/auditwheel" show "$wheel" | tr '\n' ' ')
  [[ $report =~ tag:\ \"manylinux_2_([0-9]+)_ && ${BASH_REMATCH[1]} -le 28 ]] || fail "$report"
done

# Another GDAL writes these, in every format and compression that needs a library of its own.
mkdir "$scratch/inputs"
(
  cd "$scratch/inputs"
  export PATH=$work/tools/bin:$PATH PROJ_DATA=$work/tools/share/proj GDAL_PAM_ENABLED=NO
  cp "$root/assets/island.png" scan.png
  gdal_translate -q "$root/assets/lighthouse.png" photo.jpg
  gdal_translate -q -ot Byte -scale -outsize 64 64 -b 1 -b 1 -b 1 scan.png same.png
  for method in NONE LZW DEFLATE ZSTD LZMA LERC WEBP JXL JPEG; do
    gdal_translate -q -co COMPRESS=$method -co JPEG_QUALITY=100 -co WEBP_LOSSLESS=YES same.png same-$method.tif 2>/dev/null
  done
  gdal_translate -q -co LOSSLESS=YES same.png same.webp
  for format in bmp ppm; do gdal_translate -q same.png same.$format; done
  for format in gif asc bil; do gdal_translate -q -b 1 -a_nodata none same.png same.$format; done
  # This is at 60 degrees north, where Web Mercator doubles all lengths.
  gdal_translate -q -b 1 -a_srs EPSG:3857 -a_ullr 0 8402938 6400 8396538 same.png map.tif
)

for version in 3.11 3.12 "$newest"; do
  echo "== the README's examples on Python $version"
  venv=$scratch/venv$version
  python=$work/python$version/bin/python
  "$python" -m venv --without-pip "$venv"
  # pip chooses among the wheels.
  "$python" -m pip --python "$venv/bin/python" install -q --no-compile numpy 'drjit==1.*'
  "$python" -m pip --python "$venv/bin/python" install -q --no-index -f "$root/build/wheel" bumpfit
  cp -r "$scratch/inputs" "$scratch/$version"
  cd "$scratch/$version"
  package=$(realpath "$venv/lib/python$version/site-packages/bumpfit")

  blocks sh "$root/README.md" | grep '^bumpfit ' >commands.sh
  logged python sh -e commands.sh
  # The tables of the user's own PROJ, and the network, must play no part.
  logged python env PROJ_DATA="$PWD" PROJ_NETWORK=ON python "$root/packaging/wheel/read_rasters.py"
  [[ $("$work/tools/bin/gdalsrsinfo" -o epsg out/map/residual.tiff) == *EPSG:3857* ]] ||
    fail "The residual has lost its map's coordinate system."
  # NumPy takes the system's libstdc++, so the program is also tried alone.
  logged numpy python -c 'import numpy'
  expect_only python "$package/" "$(realpath "$venv")/lib/python$version/site-packages/numpy" \
    "$work/python$version/" "$(loaded numpy)"
  logged program "$package/bin/bumpfit" apply --quiet out/map/result.json -o out/alone
  expect_only program "$package/"

  # Dr.Jit loads the system's LLVM, so this is not logged.
  cat "$root/packaging/wheel/readme_inputs.py" >example.py
  blocks python "$root/README.md" | grep . >>example.py
  bare python example.py

  echo "== under glibc 2.28"
  glibc=$work/tools/x86_64-conda-linux-gnu/sysroot/lib64
  old=("$glibc/ld-linux-x86-64.so.2" --inhibit-cache --library-path)
  # NumPy needs a libstdc++ that runs on it.
  bare "${old[@]}" "$glibc:$work/python$version/lib:$work/tools/lib" "$venv/bin/python" "$root/packaging/wheel/read_rasters.py"
  bare "${old[@]}" "$glibc" "$package/bin/bumpfit" apply --quiet out/map/result.json -o out/old
done

for name in scan lens led lenslets measure curved; do
  echo "== docs/$name.md"
  mkdir "$scratch/$name"
  cd "$scratch/$name"
  blocks sh "$root/docs/$name.md" | grep . >commands.sh
  bare bash -euo pipefail commands.sh
done

echo "== the package's tests, with every framework"
cd "$root"
venv=$work/frameworks
VENV=$venv PYTHON=$work/python3.12/bin/python scripts/python-env.sh torch
"$venv/bin/pip" install -q --force-reinstall --no-deps --no-index -f build/wheel bumpfit
bare python -c 'import jax, mitsuba, torch'
bare python -B -m pytest -q -rs -p no:cacheprovider
du --si --apparent-size build/wheel/*
