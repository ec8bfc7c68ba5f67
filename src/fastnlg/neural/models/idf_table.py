"""In how many references each token of a model's vocabulary occurs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from fastnlg.base.arrays import Values
from fastnlg.base.digests import fingerprint
from fastnlg.base.settings import check_integer
from fastnlg.io import storage
from fastnlg.io.files import FilePath
from fastnlg.io.storage import Stored

KIND = "an IDF table"
FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class IDFTable:
    """The document frequencies behind BERTScore's weights: `BERTScore(idf=True).fitted(r).idf`.

    The sum of two tables equals the table of their references together.

    Attributes:
        counts: By token id, how many references have it.
        documents: How many references were counted.
        vocabulary: A digest of the tokeniser's vocabulary, outside which the ids mean nothing.

    >>> IDFTable.count([[0, 1, 1], [0]], "toy").weights(3).round(2)
    array([0.  , 0.41, 1.1 ])
    """

    counts: Mapping[int, int]
    documents: int
    vocabulary: str

    @classmethod
    def count(cls, documents: Iterable[Iterable[int]], vocabulary: str) -> IDFTable:
        counts: Counter[int] = Counter()
        total = 0
        for ids in documents:
            counts.update(set(ids))
            total += 1
        return cls(counts, total, vocabulary)

    @classmethod
    def load(cls, path: FilePath) -> IDFTable:
        """Read what `save` wrote."""
        with storage.loading(path) as stored:
            return cls.from_stored(stored)

    def save(self, path: FilePath) -> None:
        """Write the table; compressed if the name ends in .gz."""
        storage.save(self.to_stored(), path)

    @cached_property
    def signature(self) -> str:
        return fingerprint(ascii(self.to_stored().values).encode())

    def weights(self, size: int) -> Values:
        """ln((documents + 1) / (count + 1)) for each id below `size`."""
        import numpy as np

        counts = np.array([self.counts.get(token, 0) for token in range(size)])
        weights: Values = np.log((self.documents + 1) / (counts + 1))
        return weights

    def to_stored(self) -> Stored:
        values = {"documents": self.documents, "vocabulary": self.vocabulary}
        return Stored(KIND, FORMAT_VERSION, {**values, "counts": sorted(self.counts.items())})

    @classmethod
    def from_stored(cls, stored: Stored) -> IDFTable:
        stored.expect(KIND, FORMAT_VERSION)
        values = stored.values
        for _, count in values["counts"]:
            check_integer("a count", count, 1, values["documents"])
        return cls(dict(values["counts"]), values["documents"], values["vocabulary"])

    def __add__(self, other: IDFTable) -> IDFTable:
        if not isinstance(other, IDFTable):
            return NotImplemented
        if self.vocabulary != other.vocabulary:
            raise ValueError("these tables count the tokens of two tokenisers; fit both with one")
        counts = Counter(self.counts) + Counter(other.counts)
        return IDFTable(counts, self.documents + other.documents, self.vocabulary)

    def __repr__(self) -> str:
        return f"<IDFTable of {self.documents} references>"
