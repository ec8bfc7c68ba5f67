"""ARPA files, the text format that all n-gram toolkits share. cpp/lm parses and prints them."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterable

from fastnlg import _native
from fastnlg.core.errors import FormatError, warn
from fastnlg.core.files import FilePath, name_of, writing
from fastnlg.core.progress import progress

# The first bytes of what is often given in place of an ARPA file.
_LOOKALIKES = {
    b"mmap lm ": "is a KenLM binary; load the ARPA file that it was built from",
    b"\x1f\x8b": "is gzip data; give it the suffix .gz",
    b"BZh9": "is bzip2 data; give it the suffix .bz2",
    b"\xfd7zXZ": "is xz data; give it the suffix .xz",
    b"version https://git-lfs": "is a Git LFS pointer; fetch the model with 'git lfs pull'",
    codecs.BOM_UTF16_LE: "is UTF-16 text; save it as UTF-8",
    codecs.BOM_UTF16_BE: "is UTF-16 text; save it as UTF-8",
}


def read_arpa(path: FilePath, blocks: Iterable[bytes], threads: int) -> _native.ProbingTable:
    """The model in `blocks`, which are the bytes of the file at `path`."""
    name = name_of(path)
    reader = _native.ArpaReader(os.path.getsize(path) if os.path.isfile(path) else 0, threads)
    done = 0
    try:
        with progress("reading", unit="MB") as report:
            for block in blocks:
                for start, fault in _LOOKALIKES.items():
                    if done == 0 and block.startswith(start):
                        raise FormatError(f"{name} {fault}")
                reader.feed(block)
                done += len(block)
                if report:
                    report(done // 10**6)
        table, clamped, duplicates, has_unknown_word = reader.finish()
    except FormatError:
        raise
    except ValueError as error:
        raise FormatError(f"{name}, {error}") from None

    oddities = {
        f"{clamped} log probabilities are positive, and were set to 0": clamped,
        f"{duplicates} n-grams repeat an earlier line, and were ignored": duplicates,
        "there is no <unk>, so unknown words get a log probability of -100": not has_unknown_word,
        "some words are not UTF-8, and will match no text": not _is_utf8(table),
    }
    if any(oddities.values()):
        warn(f"{name}: {'; '.join(message for message, found in oddities.items() if found)}")
    return table


def write_arpa(table: _native.ProbingTable, path: FilePath, threads: int) -> None:
    with writing(path) as file, progress("writing", unit="MB") as report:
        done = 0

        def write(text: bytes) -> None:
            nonlocal done
            done += file.write(text)
            if report:
                report(done // 10**6)

        table.write_arpa(write, threads)


def _is_utf8(table: _native.ProbingTable) -> bool:
    try:
        table.packed_vocabulary().replace(b"\xff", b" ").decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return False
    return True
