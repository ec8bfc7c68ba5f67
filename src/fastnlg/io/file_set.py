"""The files of a job and the columns in them, as the user named them."""

from __future__ import annotations

import os
from dataclasses import KW_ONLY, dataclass
from typing import Any

from fastnlg.base.settings import check_choice, check_flag
from fastnlg.io.files import FilePath
from fastnlg.io.paths import FORMATS, check_standard_input, expand, format_of, without_working_files

_SEVERAL = (
    "hypotheses",
    "references",
    "hypothesis_column",
    "reference_column",
    "id_column",
    "group_by",
    "keep",
)


@dataclass(frozen=True)
class FileSet:
    """The settings of a Reader, which documents them. Each of `_SEVERAL` becomes a tuple."""

    hypotheses: Any
    references: Any = ()
    _: KW_ONLY
    source: FilePath | None = None
    hypothesis_column: Any = ()
    reference_column: Any = ()
    source_column: str | None = None
    system_column: str | None = None
    id_column: Any = ()
    group_by: Any = ()
    groups: FilePath | None = None
    ratings: FilePath | None = None
    rating_column: str | None = None
    first_segment: int | None = None
    keep: Any = ()
    candidates: bool = False
    skip_nulls: bool = False
    skip_empty_references: bool = False
    skip_missing_ids: bool = False
    input_format: str | None = None
    encoding: str = "utf-8"
    quotes: bool = True
    list_cells: bool | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for name in _SEVERAL:
            object.__setattr__(self, name, _tuple(getattr(self, name)))
        object.__setattr__(self, "hypotheses", tuple(without_working_files(self.hypotheses)))
        if not self.hypotheses:
            raise ValueError("there are no files of hypotheses; name at least one")
        check_choice("input_format", self.input_format, [None, *FORMATS])
        for name in ("skip_nulls", "skip_empty_references", "skip_missing_ids", "quotes"):
            check_flag(name, getattr(self, name))
        check_standard_input(
            [*self.hypotheses, *self.references, self.source or "", *self.group_by]
        )

    @property
    def has_tables(self) -> bool:
        """Whether any of the files is more than one segment a line."""
        if self.input_format:
            return self.input_format != "lines"
        patterns = [*self.hypotheses, *self.references, *filter(None, [self.source])]
        return bool(self.hypothesis_column) or any(
            format_of(f) for p in patterns for f in expand(p)
        )

    @property
    def has_references(self) -> bool:
        """Whether references were named, or may lie in WMT's XML beside the hypotheses."""
        return bool(self.references or self.reference_column) or self._is_xml

    @property
    def has_sources(self) -> bool:
        """Whether sources were named, or may lie in WMT's XML."""
        return bool(self.source or self.source_column) or self._is_xml

    @property
    def _is_xml(self) -> bool:
        return "xml" in (self.input_format, *map(format_of, self.hypotheses + self.references))


def _tuple(items: Any) -> tuple[Any, ...]:
    if items is None:
        return ()
    several = (items,) if isinstance(items, str | os.PathLike) else items
    return tuple(map(os.fspath, several))
