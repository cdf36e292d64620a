"""Copies into an unpacked wheel the libraries that it needs, with their tables and licences.

    bundle.py UNPACKED_WHEEL CONDA_PREFIX

`auditwheel repair` cannot do this. It does not see GDAL, which is loaded at run time, and it leaves
out libstdc++ and libgcc_s, which conda-forge's libraries need newer than manylinux promises.
"""

import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import elf

# These are glibc.
SYSTEM = {"ld-linux-x86-64", "libc", "libdl", "libm", "libpthread", "librt"}

# GDAL and PROJ link these for vector data, archives and the network, which bumpfit never asks of
# them. With what they link in turn they would not fit, and some of that is under the GPL.
LEFT_OUT = {
    "libarchive",
    "libblosc",
    "libcurl",
    "libgeos_c",
    "libgomp",
    "libkmlbase",
    "libkmldom",
    "libkmlengine",
    "libspatialite",
    "libxerces-c",
    "libxml2",
}

# GDAL needs the last two for the older .prj files of ESRI's grids.
TABLES = [
    "share/proj/proj.db",
    "share/gdal/esri_StatePlane_extra.wkt",
    "share/gdal/stateplane.csv",
]

# These packages are compiled into the program and the module.
BUILT_IN = [
    "cli11",
    "cuda-cudart-static_linux-64",
    "eigen",
    "font-ttf-dejavu-sans-mono",
    "libtinyobjloader",
    "nanoflann",
    "nlohmann_json",
    "xxhash",
]

# These packages lack their licence's text, which the second has.
LICENCE_FROM = {
    "libfreetype6": "freetype",
    "libgcc": "binutils_impl_linux-64",
    "libstdcxx": "binutils_impl_linux-64",
}
PUBLIC_DOMAIN = {"libsqlite"}

REFUSAL = """#include <stdio.h>
#include <stdlib.h>
static void refuse(void) {
  fputs("bumpfit: GDAL called %s, which the wheel leaves out; set BUMPFIT_GDAL to the "
        "libgdal.so of a whole GDAL\\n", stderr);
  abort();
}
"""


@dataclass(frozen=True)
class Package:
    """A package of conda's as it was downloaded, before the prefix was written into its files."""

    name: str
    release: str
    licence: str
    folder: Path


class Environment:
    """Tells which package each file of a conda prefix came from."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix.resolve()
        self.packages: dict[str, Package] = {}
        self.owners: dict[str, Package] = {}
        for file in prefix.glob("conda-meta/*.json"):
            record = json.loads(file.read_text())
            self.packages[record["name"]] = package = Package(
                record["name"], file.stem, record["license"], Path(record["extracted_package_dir"])
            )
            self.owners |= dict.fromkeys(record["files"], package)

    def find(self, path: str) -> tuple[Package, Path]:
        """Returns the package that has this path of the prefix, and the file in it."""
        real = (self.prefix / path).resolve(strict=True).relative_to(self.prefix)
        return self.owners[str(real)], self.owners[str(real)].folder / real


def run(*words: str | Path, text: str = "") -> str:
    return subprocess.run(words, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def stem(soname: str) -> str:
    """Turns libz.so.1 into libz, and libxerces-c-3.3.so into libxerces-c."""
    name = soname.partition(".")[0]
    return name if soname.startswith(f"{name}.so") else name.rpartition("-")[0]


def private_name(soname: str) -> str:
    """The loader opens only one library of a name, and the process may have another release."""
    return f"{stem(soname)}-bumpfit.so"


def symbols(option: str, *files: Path) -> set[str]:
    """Returns names such as `sin@GLIBC_2.2.5`."""
    return set(run("nm", "-D", "-j", option, *files).replace("@@", "@").split())


def write_placeholder(target: Path, soname: str, wanted: set[str]) -> None:
    """The loader insists on every symbol, so this library has them. Each stops with a message."""
    source = REFUSAL % stem(soname)
    versions = defaultdict(list)
    for symbol in sorted(wanted):
        name, _, version = symbol.partition("@")
        source += f'void {name}(void) __attribute__((alias("refuse")));\n'
        versions[version].append(f"{name};")
    script = target.with_suffix(".map")
    lines = [
        f"{version} {{ {' '.join(names)} }};" for version, names in versions.items() if version
    ]
    script.write_text("\n".join(lines) or "{ *; };")
    linking = ["-shared", "-fPIC", f"-Wl,--version-script={script}"]
    run("gcc", *linking, "-o", target, "-x", "c", "-", text=source)
    script.unlink()


def copy_libraries(environment: Environment, users: list[Path], folder: Path) -> set[Package]:
    """Copies GDAL, and all that it and the users need. Returns the packages that it took from."""
    packages = set()
    left_out = {}
    waiting = ["libgdal.so", *(name for user in users for name in elf.needed(user))]
    while waiting:
        soname = waiting.pop()
        copy = folder / private_name(soname)
        if stem(soname) in SYSTEM or copy.exists():
            continue
        package, file = environment.find(f"lib/{soname}")
        if stem(soname) in LEFT_OUT:
            left_out[soname] = file
            continue
        shutil.copyfile(file, copy)
        packages.add(package)
        waiting += elf.needed(copy)
    undefined = symbols("--undefined-only", *folder.iterdir())
    for soname, file in left_out.items():
        wanted = undefined & symbols("--defined-only", file)
        write_placeholder(folder / private_name(soname), soname, wanted)
    return packages


def relink(file: Path, folder: Path) -> None:
    """Makes the file load the libraries in the folder, and no others but the system's."""
    run("strip", "--strip-unneeded", file)
    elf.make_runtime_private(file)
    edits = ["--set-soname", file.name] if file.parent == folder else []
    for soname in elf.needed(file):
        if stem(soname) not in SYSTEM:
            edits += ["--replace-needed", soname, private_name(soname)]
    run("patchelf", *edits, file)
    search_path = f"$ORIGIN/{os.path.relpath(folder, file.parent)}"
    run("patchelf", "--force-rpath", "--set-rpath", search_path, file)


def copy_licences(environment: Environment, packages: set[Package], folder: Path) -> None:
    index = ["The wheel holds these packages of conda-forge, which has their sources' addresses.\n"]
    for package in sorted(packages, key=lambda package: package.name):
        index.append(f"{package.release}: {package.licence}")
        if package.name in PUBLIC_DOMAIN:
            continue
        holder = environment.packages[LICENCE_FROM.get(package.name, package.name)]
        shutil.copytree(holder.folder / "info/licenses", folder / package.name)
        for exception in package.folder.glob("share/licenses/*/*"):
            shutil.copy(exception, folder / package.name)
    nanobind = importlib.metadata.distribution("nanobind")
    site = Path(str(nanobind.locate_file("")))
    shutil.copytree(site / f"nanobind-{nanobind.version}.dist-info/licenses", folder / "nanobind")
    # The licence of the hash table that nanobind uses is the first comment of its header.
    header = site / "nanobind/ext/robin_map/include/tsl/robin_map.h"
    (folder / "nanobind/LICENSE.robin_map").write_text(header.read_text().partition("*/")[0])
    index.append(f"\nIt also holds nanobind {nanobind.version}: BSD-3-Clause AND MIT")
    index.append("Portions of this software are copyright The FreeType Project (www.freetype.org).")
    index.append("This software is based in part on the work of the Independent JPEG Group.\n")
    (folder / "BUNDLED.txt").write_text("\n".join(index))


def main() -> None:
    wheel, prefix = map(Path, sys.argv[1:])
    environment = Environment(prefix)
    users = [wheel / "bumpfit/bin/bumpfit", *wheel.glob("bumpfit/_core*.so")]
    folder = wheel / "bumpfit/lib"
    folder.mkdir()
    packages = copy_libraries(environment, users, folder)
    for file in [*users, *folder.iterdir()]:
        relink(file, folder)

    (folder / "gdal-tables").mkdir()
    for table in TABLES:
        shutil.copy(environment.find(table)[1], folder / "gdal-tables")
    packages |= {environment.packages[name] for name in BUILT_IN}
    copy_licences(environment, packages, next(wheel.glob("*.dist-info")) / "licenses")


if __name__ == "__main__":
    main()
