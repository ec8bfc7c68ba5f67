"""The one reader under every command: which files there are, and what each of them holds."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

from fastnlg.io.file_set import FileSet
from fastnlg.io.files import CHUNK_BYTES, FilePath
from fastnlg.io.line_files import line_shards
from fastnlg.io.paths import expand
from fastnlg.io.shards import Shard

if TYPE_CHECKING:
    from fastnlg.io.test_set import TestSet

Paths: TypeAlias = "FilePath | Iterable[FilePath]"


@dataclass(frozen=True)
class Reader(FileSet):
    """Files of any format, and the columns in them. The keywords are the command line's flags.

    A column may be a dotted path into nested fields, such as "choices.0.message.content".
    docs/files.md has the rules.

    Args:
        hypotheses: Files, globs or folders that hold the systems' outputs.
        references: Files of references, unless they are in the same table as the hypotheses.
        source: A file of the systems' input, unless that is in one of the tables.
        hypothesis_column: The column of the outputs in a table, or one column for each system.
        reference_column: One or more columns, each of texts, numbers or lists of them.
        source_column: A column of texts, of lists of turns, or of chat messages.
        system_column: A column that says whose output each row is.
        id_column: The column by which files are joined. Of two, the second is the references'.
        group_by: Columns, or files with a label a line, whose values split the rows into corpora.
        groups: A column, or a file with a label a line, that names each segment's document.
        ratings: A table of people's ratings by system and line.
        rating_column: The column of the ratings, in that table or else beside the hypotheses.
        first_segment: The number from which the column `segment` of `ratings` counts.
        keep: Other columns to read, or "*" for all of a table's.
        candidates: A cell of hypotheses may be a list of candidates, or null, as for MBR.
        skip_nulls: Skip the segments whose hypothesis is null, instead of refusing them.
        skip_empty_references: Take a blank reference for none, and skip segments that have none.
        skip_missing_ids: Skip the references whose id has no hypothesis, instead of refusing them.
        input_format: The format, if the suffix does not say it: "lines", "jsonl", "kaldi" and so
            on.
        encoding: The encoding of the text files.
        quotes: False if quotation marks in CSV or TSV are plain text.
        list_cells: Whether a cell of CSV such as `['a', 'b']` is a list. Unless told, it is
            refused.
        sheet: The sheet of a workbook, if several have the columns.

    >>> from pathlib import Path
    >>> _ = Path("runs.csv").write_text("old,new,answer\\nlow tide,high tide,high water\\n")
    >>> columns = {"hypothesis_column": ["old", "new"], "reference_column": "answer"}
    >>> test_set = Reader("runs.csv", **columns).read()
    >>> test_set.systems, test_set.references
    ({'old': ['low tide'], 'new': ['high tide']}, ['high water'])
    """

    def read(self) -> TestSet:
        """Read all the files into memory, with each system's outputs in the same order."""
        from fastnlg.io.test_set import read_test_set

        return read_test_set(self, replace(self, skip_empty_references=False).shards(apart=True))

    def shards(
        self,
        *,
        apart: bool = False,
        read_twice: bool = False,
        size: int = CHUNK_BYTES,
        text_flag: str = "--hypothesis-column",
    ) -> Sequence[Shard]:
        """The pieces in which the files can be streamed. This is for fastnlg's own jobs.

        Args:
            apart: Tables that are named one by one are a system each, and not one corpus.
            read_twice: The shards will be read again, so pipes must be held or refused.
            size: How many bytes of a file of lines make a chunk.
            text_flag: What errors call the flag that names the column of the hypotheses.
        """
        if self.has_tables:
            from fastnlg.io.table_plan import table_shards

            return table_shards(self, apart, read_twice, text_flag)
        if (
            self.reference_column
            or self.source_column
            or self.system_column
            or self.id_column
            or not self.quotes
            or (self.rating_column and not self.ratings)
        ):
            raise ValueError(f"these options are for a table; name its texts with {text_flag}")
        for label in (*self.group_by, *filter(None, [self.groups])):
            try:
                expand(label)
            except FileNotFoundError:
                raise ValueError(
                    f"there is no file {label} with a label on each line; for a column of a "
                    f"table, name its texts with {text_flag}"
                ) from None
        return line_shards(self, read_twice, size)
