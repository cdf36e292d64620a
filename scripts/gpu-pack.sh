#!/usr/bin/env bash
# Packs the program, the tests and their libraries into build/gpu-pack, or the folder named, for an
# x86-64 Linux host that has only an NVIDIA driver. There, start the pack's run.sh.
set -euo pipefail
pack=$(realpath -m "${1:-$(dirname "$0")/../build/gpu-pack}")
cd "$(dirname "$0")/.."

scripts/install-deps.sh xz-utils
cmake --preset release -DBUMPFIT_ALL_TARGETS=ON --log-level=WARNING
scripts/build.sh all
grep -q '^CMAKE_CUDA_COMPILER:.*nvcc' build/release/CMakeCache.txt || {
  echo "This build has no CUDA. Put nvcc on the path, remove build/release and try again." >&2
  exit 1
}
if [[ -e $pack && ! -e $pack/bin/loader && -n $(ls -A "$pack") ]]; then
  echo "$pack holds something other than a pack; name another folder." >&2
  exit 1
fi
rm -rf "$pack"
mkdir -p "$pack"/{bin,libexec,lib/glibc,bench}

for program in bumpfit bumpfit_tests; do
  strip -o "$pack/libexec/$program" "build/release/bin/$program"
  # The loader stands in bin/ because the programs find share/ from the file that was executed.
  cat >"$pack/bin/$program" <<'WRAPPER'
#!/bin/sh
pack=${0%/*}/..
export GCONV_PATH="$pack/lib/glibc"
exec "$pack/bin/loader" --library-path "$pack/lib/glibc:$pack/lib:${LD_LIBRARY_PATH:-$pack/lib}" \
  "$pack/libexec/${0##*/}" "$@"
WRAPPER
  chmod +x "$pack/bin/$program"
done

# The Python layers come along once scripts/test-python.sh has built them.
module=(build/release/python/bumpfit/_core*.so)
if [[ -e ${module[0]} ]]; then
  cmake --build build/release --target _core
  mkdir -p "$pack/python/bumpfit"
  cp tests/python/*.py "$pack/python"
  cp -L build/release/python/bumpfit/*.py "$pack/python/bumpfit"
  strip -o "$pack/python/bumpfit/${module[0]##*/}" "${module[0]}"
fi

ldd build/release/bin/bumpfit{,_tests} | awk '$2 == "=>" { print $3 }' | sort -u | xargs cp -L -t "$pack/lib"
glibc=$(dirname "$(ldd "$pack/libexec/bumpfit" | awk '$1 == "libc.so.6" { print $3 }')")
# The driver needs the last three, and they must be of the same release as the first.
for library in libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0 librt.so.1; do
  rm -f "$pack/lib/$library"
  cp -L "$glibc/$library" "$pack/lib/glibc"
done
cp "$glibc"/gconv/{UTF-16,UTF-32,ISO8859-1}.so "$pack/lib/glibc"
cat "$glibc"/gconv/gconv-modules{,.d/*} | grep -E 'UTF-?(16|32)|ISO-?8859-1\b' >"$pack/lib/glibc/gconv-modules"
cp -L /lib64/ld-linux-x86-64.so.2 "$pack/bin/loader"

cp -r build/release/share "$pack"
cp bench/*.py "$pack/bench"
cp scripts/gpu-pack-run.sh "$pack/run.sh"
# Every program holds the same GPU code, which a dictionary of this size stores only once.
tar -C "$(dirname "$pack")" -c "$(basename "$pack")" | xz --lzma2=preset=1,dict=128MiB >"$pack.tar.xz"
du -sh "$pack" "$pack.tar.xz"
