"""Parquet and Arrow files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from fastnlg.base.errors import FormatError
from fastnlg.base.opened_files import note_input
from fastnlg.io.compression import compression_of
from fastnlg.io.files import CHUNK_BYTES, name_of, read_blocks
from fastnlg.io.formats.base import Block, Request, arrow, chosen
from fastnlg.io.shards import is_stream


def read_parquet(request: Request) -> Iterator[Block]:
    pa, parquet = arrow(), arrow("pyarrow.parquet")
    options = {"buffer_size": 1 << 20, "pre_buffer": False, "page_checksum_verification": True}
    with (
        _seekable(request.path) as source,
        _naming_damage(request.path),
        parquet.ParquetFile(source, **options) as file,
    ):
        names = chosen(request, file.schema_arrow.names)
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(
                _batch_rows(file.metadata.row_group(group)), [group], names, use_threads=False
            ):
                table = pa.Table.from_batches([batch])
                yield Block(dict(zip(names, table.columns, strict=True)), len(table), table)


@contextmanager
def _seekable(path: str) -> Iterator[str | IO[bytes]]:
    """Parquet is read from its end, so a pipe or a compressed file is first copied to disk."""
    if not is_stream(path):
        note_input(path, "text")
        with open(path, "rb") as file:
            # A name such as table.parquet.gz is also used for Parquet whose pages are compressed.
            is_plain = not compression_of(path) or file.read(4) == b"PAR1"
        if is_plain:
            yield path
            return
    from tempfile import TemporaryFile

    with TemporaryFile() as copy:
        copy.writelines(read_blocks(path, content="text"))
        yield copy


@contextmanager
def _naming_damage(path: str) -> Iterator[None]:
    try:
        yield
    except (arrow().ArrowException, OSError) as error:
        raise FormatError(
            f"{name_of(path)} is damaged or is not Parquet ({str(error).strip()}); copy it again, "
            "or name its format with --input-format"
        ) from None


def _batch_rows(group: Any) -> int:
    """As many rows as fill a chunk. Encoded sizes understate repeated text, so there is a cap."""
    return int(max(1, min(16_384, 2 * CHUNK_BYTES * group.num_rows // (group.total_byte_size + 1))))
