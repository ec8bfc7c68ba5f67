"""ARPA files, the text format that all n-gram toolkits share. cpp/lm parses and prints them."""

from __future__ import annotations

import os
from collections.abc import Iterable

from fastnlg import _native
from fastnlg.core.errors import warn
from fastnlg.core.files import FilePath, name_of
from fastnlg.core.outputs import writing
from fastnlg.core.progress import progress
from fastnlg.models.model_files import checked_blocks, is_utf8, naming_faults


def read_arpa(path: FilePath, blocks: Iterable[bytes], threads: int) -> _native.ProbingTable:
    """The model in `blocks`, which are the bytes of the file at `path`."""
    name = name_of(path)
    reader = _native.ArpaReader(os.path.getsize(path) if os.path.isfile(path) else 0, threads)
    with naming_faults(name):
        for block in checked_blocks(name, blocks, {}):
            reader.feed(block)
        table, clamped, duplicates, has_unknown_word = reader.finish()

    oddities = {
        f"{clamped} log probabilities are positive, and were set to 0": clamped,
        f"{duplicates} n-grams repeat an earlier line, and were ignored": duplicates,
        "there is no <unk>, so unknown words get a log probability of -100": not has_unknown_word,
        "some words are not UTF-8, and will match no text": not is_utf8(table.packed_vocabulary()),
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
