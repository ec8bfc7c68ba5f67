"""Reading lines from files, and writing files whole or not at all."""

from __future__ import annotations

import codecs
import errno
import os
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from importlib import import_module
from itertools import chain
from typing import IO, NamedTuple, TypeAlias, TypeVar, cast

from fastnlg import _native
from fastnlg.core.errors import FormatError, warn

FilePath: TypeAlias = "str | os.PathLike[str]"
Item = TypeVar("Item")

STANDARD_INPUT = "-"
CHUNK_BYTES = 1 << 22
WHOLE = -1
_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def name_of(path: FilePath) -> str:
    """What messages call a file."""
    return "standard input" if path == STANDARD_INPUT else os.fspath(path)


def suffix_of(path: FilePath) -> str:
    """The suffix that names a file's format, in lower case: ".arpa" for "Model.ARPA.gz"."""
    stem, suffix = os.path.splitext(os.fspath(path).lower())
    return os.path.splitext(stem)[1] if suffix in _COMPRESSORS else suffix


def compressor_of(path: FilePath) -> str | None:
    """The standard module for the compression that the file's suffix names."""
    return _COMPRESSORS.get(os.path.splitext(path)[1].lower())


def read_blocks(path: FilePath, size: int = CHUNK_BYTES) -> Iterator[bytes]:
    """The bytes of a file, or of standard input for "-", decompressed as its suffix says."""
    compressor = compressor_of(path)
    with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else open(path, "rb") as raw:
        if compressor is None:
            yield from iter(lambda: raw.read(size), b"")
            return
        import lzma
        import zlib

        try:
            with import_module(compressor).open(raw) as file:
                yield from iter(lambda: file.read(size), b"")
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise FormatError(
                f"{name_of(path)} is truncated, or is not {compressor} data ({error}); "
                "copy it again, or correct its suffix"
            ) from error


def one_ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """Each item is read on another thread while the one before is in use. None ends them."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as reader:
        pending = reader.submit(next, items, None)
        while (item := pending.result()) is not None:
            pending = reader.submit(next, items, None)
            yield item


class Lines(NamedTuple):
    """Whole lines of a file: in UTF-8 with their ends, and as texts that borrow those bytes."""

    first: int  # The number of the first, from 1.
    data: bytes
    texts: _native.Texts


def read_line_blocks(
    path: FilePath, encoding: str = "utf-8", size: int = CHUNK_BYTES
) -> Iterator[Lines]:
    """The lines of `read_lines`, about `size` bytes at a time, or with WHOLE all at once."""
    first, blocks = 1, _as_utf8(read_blocks(path, size), encoding)
    for data in [b"".join(blocks)] if size == WHOLE else _whole_lines(blocks):
        if first == 1:
            data = data.removeprefix(codecs.BOM_UTF8)
        texts, valid = _native.split_lines(data)
        if not valid:
            raise _encoding_error(path, first + len(texts), encoding)
        if first == 1 and b"\n" not in data and b"\r" in data[:-1]:
            warn(f"{name_of(path)} is one segment: CR alone ends no line; save it with LF or CRLF")
        if texts:
            yield Lines(first, data, texts)
        first += len(texts)


def read_chunks(
    path: FilePath, encoding: str = "utf-8", size: int = CHUNK_BYTES
) -> Iterator[list[str]]:
    """The lines of `read_lines`, in lists of about `size` bytes."""
    for lines in read_line_blocks(path, encoding, size):
        yield cast("list[str]", lines.texts.to_list())


def read_lines(path: FilePath, encoding: str = "utf-8") -> list[str]:
    """The segments of a text file, one a line.

    Only LF or CRLF ends a line, and a byte-order mark is dropped. Files named .gz, .bz2 or .xz are
    decompressed, and "-" is standard input.

    >>> from pathlib import Path
    >>> _ = Path("output.txt").write_bytes(b"low tide\\r\\nhigh tide\\n")
    >>> read_lines("output.txt")
    ['low tide', 'high tide']
    """
    return list(chain.from_iterable(read_chunks(path, encoding)))


def _as_utf8(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    """What cannot be decoded ends the stream with a byte that UTF-8 never holds."""
    try:
        "".encode(encoding)  # Unlike a look-up, this refuses codecs that are not of text.
        codec = codecs.lookup(encoding)
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}; use one such as utf-8") from None
    if codec.name == "utf-8":
        yield from blocks
        return
    decoder = codec.incrementaldecoder()
    for block in chain(blocks, [b""]):
        try:
            yield decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            yield b"\n" * block[: getattr(error, "start", 0)].count(b"\n") + b"\xff"
            return


def _whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    unfinished: list[bytes] = []
    for block in blocks:
        if end := block.rfind(b"\n") + 1:
            yield b"".join([*unfinished, memoryview(block)[:end]])
            unfinished = []
        unfinished.append(block[end:])
    yield b"".join(unfinished)


def _encoding_error(path: FilePath, line: int, encoding: str) -> FormatError:
    return FormatError(
        f"{name_of(path)}, line {line}: not {encoding} text; save it as {encoding}, or name its "
        "encoding with --encoding (utf-16 for PowerShell's output, cp1252 for Windows' ANSI)"
    )


@contextmanager
def writing(path: FilePath) -> Iterator[IO[bytes]]:
    """A file that appears under its name only when whole, compressed as its suffix says."""
    # A pipe or a device cannot be replaced, and a link should keep pointing where it does.
    in_place = os.path.exists(path) and not os.path.isfile(path)
    target = os.fspath(path) if in_place else os.path.realpath(path)
    temporary = target if in_place else f"{target}.{os.urandom(4).hex()}.partial"
    compressor = compressor_of(path)
    try:
        with (
            open(temporary, "wb") as raw,
            import_module(compressor).open(raw, "wb") if compressor else nullcontext(raw) as file,
        ):
            yield file
        if not in_place:
            os.replace(temporary, target)
    except OSError as error:
        if error.errno is not None and error.filename in (None, temporary):
            error.filename = os.fspath(path)
        raise
    finally:
        if not in_place:
            with suppress(FileNotFoundError):
                os.remove(temporary)


def check_output(output: FilePath, inputs: Iterable[str | None]) -> None:
    """Call it before the work: a mistyped path must not cost an input, or a long run's result."""
    path = os.fspath(output)
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or os.curdir):
        code = errno.EISDIR if os.path.isdir(path) else errno.ENOENT
        raise OSError(code, os.strerror(code), path)
    files = filter(os.path.isfile, filter(None, inputs))
    if os.path.isfile(path) and any(os.path.samefile(file, path) for file in files):
        raise ValueError(f"{path} is one of the inputs; name another file for the output")
