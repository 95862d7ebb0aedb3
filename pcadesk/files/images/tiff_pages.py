"""A TIFF's chain of pages and their raw tags, read many times faster than tifffile parses them.

tifffile also stops quietly at a break in the chain, may circle for ever in a loop, and takes the
default for a tag whose value lies past the end of the file.
"""

import os
import struct
from collections.abc import Callable
from typing import Any, BinaryIO

from tifffile import TIFF

from pcadesk.files.images.formats import MalformedFile

_LAYOUT_TAGS = {
    TIFF.TAGS[name]
    for names in (
        ("NewSubfileType", "ImageWidth", "ImageLength", "ImageDepth", "Orientation"),
        ("BitsPerSample", "SampleFormat", "SamplesPerPixel", "ExtraSamples"),
        ("PhotometricInterpretation", "ColorMap", "Compression", "Predictor", "FillOrder"),
        ("PlanarConfiguration", "RowsPerStrip", "TileWidth", "TileLength", "TileDepth"),
    )
    for name in names
}
"""Pages that agree in these tags are decoded and understood in the same way."""
_TYPE_BYTES = {kind: struct.calcsize(f"<{codes}") for kind, codes in TIFF.DATA_FORMATS.items()}
_OFFSET_TAGS = {TIFF.TAGS["StripOffsets"], TIFF.TAGS["TileOffsets"]}
_OWN_TAGS = {TIFF.TAGS[name] for name in ("StripByteCounts", "TileByteCounts", "DateTime")}


class PageChain:
    """`form` is tifffile's `TiffFormat` of the file."""

    def __init__(self, form: Any, file: BinaryIO) -> None:
        self._form, self._file, self._end = form, file, file.seek(0, os.SEEK_END)
        self.entries: dict[int, bytes] = {}
        """The tags of each page, by its offset."""
        link = self._read(form.offsetsize, form.offsetsize)
        try:
            while offset := struct.unpack(form.offsetformat, link)[0]:
                if offset in self.entries:
                    raise MalformedFile
                (count,) = struct.unpack(form.tagnoformat, self._read(offset, form.tagnosize))
                if not count and self.entries:  # An acquisition that stopped leaves zeros here.
                    break
                page = self._read(offset + form.tagnosize, count * form.tagsize + form.offsetsize)
                self.entries[offset], link = page[: -form.offsetsize], page[-form.offsetsize :]
        except EOFError:
            if not self.entries:
                raise
        self.is_cut = offset != 0

    def __len__(self) -> int:
        return len(self.entries)

    def tags(self, offset: int, is_wanted: Callable[[int], bool]) -> list[tuple[int, bytes]]:
        tags = struct.iter_unpack(self._form.tagheaderformat, self.entries[offset])
        return [(tag[0], self._value(*tag[1:])) for tag in tags if is_wanted(tag[0])]

    def layout(self, offset: int) -> list[tuple[int, bytes]]:
        """Return what like pages share, or nothing if that is lost."""
        try:
            return self.tags(offset, _LAYOUT_TAGS.__contains__)
        except EOFError:
            return []

    def _value(self, kind: int, count: int, inline: bytes) -> bytes:
        if kind not in _TYPE_BYTES:
            raise MalformedFile
        if (size := count * _TYPE_BYTES[kind]) <= len(inline):
            return inline[:size]
        return self._read(struct.unpack(self._form.offsetformat, inline)[0], size)

    def _read(self, start: int, size: int) -> bytes:
        if start + size > self._end:
            raise EOFError
        self._file.seek(start)
        return self._file.read(size)


def shared_tags(form: Any, file: BinaryIO) -> object:
    """Return the tags that the compressed one-page files of a series have in common."""
    order, version = struct.unpack(f"{form.byteorder}2sH", file.read(4).ljust(4))
    is_tiff = order in (b"II", b"MM") and version == form.version
    if not is_tiff or len(chain := PageChain(form, file)) != 1 or chain.is_cut:
        return object()
    tags = chain.tags(next(iter(chain.entries)), lambda code: code not in _OWN_TAGS)
    if any(bytes(4) in value for code, value in tags if code in _OFFSET_TAGS):
        return object()  # It may be sparse, which libtiff does not decode.
    return [tag for tag in tags if tag[0] not in _OFFSET_TAGS]
