"""How a build's blocks, rows and chunks are stored: as lines of JSON, in Zstandard frames.

Frames share no dictionary, so nothing of a deleted document stays in another's.
"""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
import zstandard

from citewell.core.chunks import Chunk

_LEVEL = 5
_BATCH_CHARACTERS = 64_000
"""Larger batches would compress hardly better, and reading one block takes its whole batch."""
# Every search reads a few hundred chunks, which takes `unpack` a third longer.
_CHUNKS = msgspec.json.Decoder(Chunk)


def in_batches(lines: Iterable[str]) -> Iterator[list[str]]:
    batch, size = list[str](), 0
    for line in lines:
        batch.append(line)
        size += len(line)
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def compress(batches: Iterable[Sequence[str]]) -> list[bytes]:
    """A frame for each batch of lines."""
    compressor = zstandard.ZstdCompressor(_LEVEL, write_checksum=True)
    return [compressor.compress("\n".join([*batch, ""]).encode()) for batch in batches]


def decompress(frame: bytes) -> list[bytes]:
    """Its lines."""
    return zstandard.decompress(frame).split(b"\n")[:-1]


def chunks_of(frames: Iterable[bytes]) -> list[Chunk]:
    """The frames are read as one stream, since each call to decompress gives up the GIL."""
    stream = zstandard.ZstdDecompressor().stream_reader(b"".join(frames), read_across_frames=True)
    return _CHUNKS.decode_lines(stream.readall())
