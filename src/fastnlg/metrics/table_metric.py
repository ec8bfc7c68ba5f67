"""What NIST and CIDEr share: a table of the references, passed in or counted in hand."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from typing import ClassVar

from fastnlg import _native
from fastnlg.core.files import FilePath
from fastnlg.core.inputs import Corpus
from fastnlg.core.metric import KernelMetric, Metric
from fastnlg.core.settings import check_flag, check_integer
from fastnlg.core.tokenizer import Tokenize, Tokenizer
from fastnlg.models.reference_tables import ReferenceTable


@dataclass(frozen=True, kw_only=True)
class TableMetric(KernelMetric):
    """A subclass names its kind of table, and gives `n` its default."""

    table: ReferenceTable | FilePath | None = None
    n: int
    tokenize: Tokenize | None = None
    lowercase: bool = False
    normalize: str | None = None

    table_type: ClassVar[type[ReferenceTable]]

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("n", self.n, 1, _native.MAX_ORDER)
        check_flag("lowercase", self.lowercase)
        if isinstance(self.table, str | os.PathLike):
            function = self.tokenize if callable(self.tokenize) else None
            object.__setattr__(self, "table", self.table_type.load(self.table, tokenize=function))

        table, tokenizer = self.table, self._tokenizer()
        if table is None:
            return
        if not isinstance(table, self.table_type):
            raise TypeError(
                f"table is of type {type(table).__name__}; "
                f"pass a {self.table_type.__name__} or a path"
            )
        if table.order < self.n:
            raise ValueError(
                f"n is {self.n} but the table's order is {table.order}; pass n={table.order}, "
                f"or fit the table with order={self.n}"
            )
        if table.tokenizer != tokenizer:
            raise ValueError(
                f"the table was counted under the tokeniser {table.tokenizer.signature}, not "
                f"{tokenizer.signature}; leave the tokeniser to the table, or fit another"
            )

    @property
    def needs_fitting(self) -> bool:
        return self.table is None

    def _tokenizer(self) -> Tokenizer:
        """The table's, or else the default one, with the changes that were asked for."""
        asked = self.table_type._as_tokenizer(self.tokenize)
        own = self.table.tokenizer if isinstance(self.table, ReferenceTable) else asked
        scheme = None if self.tokenize is None else asked.scheme
        lowercase, normalize = self.lowercase or asked.lowercase, self.normalize or asked.normalize
        return own.overridden(scheme, lowercase, normalize)

    def _settings(self) -> dict[str, object]:
        tokenizer = self._tokenizer() if self.table is None else None
        return {**super()._settings(), "tokenize": tokenizer, "lowercase": None, "normalize": None}

    def _fit(self, corpus: Corpus, threads: int) -> Metric:
        return self._with_counts(self._count_references(corpus, threads))

    def _count_references(self, corpus: Corpus, threads: int) -> ReferenceTable:
        return self.table_type._count(corpus, self.n, self._tokenizer(), threads)

    def _with_counts(self, counts: ReferenceTable) -> Metric:
        return replace(self, table=counts)

    def _table_kernel(self, name: str, **options: object) -> _native.Kernel:
        assert isinstance(self.table, ReferenceTable)
        tokenizer = self.table.tokenizer.native
        return _native.Kernel(
            name, table=self.table.native, tokenizer=tokenizer, order=self.n, **options
        )
