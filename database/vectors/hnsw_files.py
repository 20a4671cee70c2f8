"""Chroma reserves room in its index files by writing out uninitialised memory, which can hold any text that the process
has seen. Left there, a forgotten memory could outlive its record."""

import struct
from contextlib import suppress
from pathlib import Path

_HEADER = struct.Struct("<i8xQQQ")  # the version; then vectors: the room for, the number of, and the bytes of each
_KNOWN_VERSION = 1
_BYTES_OF_A_LENGTH = 4


def blank_unused_space(header: Path) -> None:
    with suppress(OSError, struct.error):
        version, room, used, size = _HEADER.unpack_from(header.read_bytes())
        for name, each in (("data_level0.bin", size), ("length.bin", _BYTES_OF_A_LENGTH)):
            path = header.with_name(name)
            if version == _KNOWN_VERSION and 0 < (unused := path.stat().st_size - used * each) <= room * each:
                with path.open("r+b") as file:
                    file.seek(used * each)
                    file.write(bytes(unused))
