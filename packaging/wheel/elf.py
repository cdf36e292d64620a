"""Reads what a shared library or a program links to, and makes its C++ runtime a private one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

# The new prefixes are as long as the old, so that nothing in the file moves.
PRIVATE_VERSIONS = {b"GLIBCXX_": b"BUMPCXX_", b"CXXABI_": b"BUMPAB_", b"GCC_": b"BMP_"}
SYMBOL_SIZE, BINDING_AT = 24, 4
GLOBAL, UNIQUE = 1, 10


@contextmanager
def opened(file: Path) -> Iterator[Any]:
    with file.open("rb") as stream:
        yield ELFFile(stream)


def needed(file: Path) -> list[str]:
    """Returns the names of the libraries that the loader opens for this file."""
    with opened(file) as elf:
        return [tag.needed for tag in elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED")]


def make_runtime_private(file: Path) -> None:
    """Keeps the loader from mixing the wheel's libstdc++ and libgcc_s with others in the process.

    The loader takes a symbol from the first library that has it in the right version, so the
    versions get names that no other copy has. It shares a unique symbol among all libraries
    whatever its version, and two runtimes then confuse their locales' facets. So none stays unique.
    """
    data = bytearray(file.read_bytes())
    with opened(file) as elf:
        names, symbols = (
            slice(section["sh_offset"], section["sh_offset"] + section["sh_size"])
            for section in map(elf.get_section_by_name, (".dynstr", ".dynsym"))
        )
    for old, new in PRIVATE_VERSIONS.items():
        data[names] = re.sub(b"(?<=\0)" + old, new, data[names])
    for at in range(symbols.start + BINDING_AT, symbols.stop, SYMBOL_SIZE):
        binding, kind = divmod(data[at], 16)
        if binding == UNIQUE:
            data[at] = 16 * GLOBAL + kind
    file.write_bytes(data)
