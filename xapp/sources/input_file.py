"""A file, gzipped or not, read once from start to end, so that a pipe will do."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from xapp.errors import InputError
from xapp.sources.notes import Notes

BLOCK_BYTES = 2 << 20
MAX_LINE_BYTES = 1 << 20
GZIP_MAGIC = b"\x1f\x8b"


class InputFile:
    def __init__(
        self, raw: io.BufferedReader, notes: Notes, on_progress: Callable[[int], None] = lambda position: None
    ) -> None:
        self.raw = raw
        self.notes = notes
        self.on_progress = on_progress
        self._stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(GZIP_MAGIC) else raw
        self._ended = False
        self.head = self._read_block().removeprefix(codecs.BOM_UTF8)

    @classmethod
    def of_bytes(cls, data: bytes, notes: Notes) -> "InputFile":
        return cls(io.BufferedReader(io.BytesIO(data)), notes)

    def blocks(self, skip: int = 0) -> Iterator[bytes]:
        yield self.head[skip:]
        while block := self._read_block():
            yield block

    def text_blocks(self) -> Iterator[str]:
        return codecs.iterdecode(self.blocks(), "utf-8", errors="replace")

    def lines(self) -> Iterator[str]:
        """Each line with its ending, which only a cut-off last one lacks."""
        rest = ""
        for block in self.text_blocks():
            *lines, rest = io.StringIO(rest + block, newline="").readlines()
            yield from lines
            if len(rest) > MAX_LINE_BYTES:
                raise InputError(f"a line is longer than {MAX_LINE_BYTES >> 20} MB")
        if rest:
            yield rest

    def _read_block(self) -> bytes:
        block = bytearray()
        try:
            while not self._ended and len(block) < BLOCK_BYTES:
                piece = self._stream.read1(BLOCK_BYTES - len(block))
                self._ended = not piece
                block += piece
        except EOFError:
            self._ended = True
            self.notes.say("A gzipped file is cut off: read as far as it goes.")
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"the gzip data is damaged ({error})") from error
        if self.raw.seekable():
            self.on_progress(self.raw.tell())
        return bytes(block)


@contextmanager
def open_input(
    path: Path, notes: Notes, on_progress: Callable[[int], None] = lambda position: None
) -> Iterator[InputFile]:
    """Any InputError raised while the file is open is prefixed with its name."""
    try:
        raw = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    with raw:
        try:
            yield InputFile(raw, notes, on_progress)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
