"""The n-gram counts that NIST and CIDEr take from all references. The counting is in cpp/counts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from fastnlg import _native
from fastnlg.base.settings import check_integer, thread_count
from fastnlg.io import storage
from fastnlg.io.files import FilePath
from fastnlg.io.storage import Stored
from fastnlg.text.inputs import Column, Corpus, references_alone
from fastnlg.text.tokenizer import Tokenize, Tokenizer, choose_tokenizer

if TYPE_CHECKING:
    from typing_extensions import Self

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class ReferenceTable:
    """Exact counts of the n-grams in a set of references. Immutable and picklable.

    The sum of two tables equals the table of their references together, in any order.
    """

    native: _native.CountTable
    tokenizer: Tokenizer
    fingerprint: int

    kind: ClassVar[str]
    by_segment: ClassVar[bool]
    default_order: ClassVar[int]
    default_scheme: ClassVar[str]

    @classmethod
    def fit(
        cls,
        references: Column,
        order: int | None = None,
        *,
        tokenize: Tokenize | Tokenizer | None = None,
        language: str | None = None,
        threads: int | None = None,
    ) -> Self:
        """Count the references, which come as for scoring: one text, or a list, per segment.

        Args:
            order: The longest n-grams. By default, the metric's.
            tokenize: A tokeniser's name, a function or a Tokenizer; by default the metric's. A
                metric that is given the table uses it for all that it scores.
            language: Chooses the tokeniser, as it does for a metric.
        """
        order = cls.default_order if order is None else order
        check_integer("order", order, 1, _native.MAX_ORDER)
        tokenizer = cls._as_tokenizer(tokenize, language)
        return cls.count(references_alone(references), order, tokenizer, thread_count(threads))

    @classmethod
    def load(cls, path: FilePath, *, tokenize: Tokenize | Tokenizer | None = None) -> Self:
        """Read what `save` wrote. `tokenize` replaces the stored tokeniser."""
        tokenizer = None if tokenize is None else cls._as_tokenizer(tokenize)
        with storage.loading(path) as stored:
            return cls.from_stored(stored, tokenizer)

    def save(self, path: FilePath) -> None:
        """Write the table and its tokeniser's settings; compressed if the name ends in .gz."""
        storage.save(self.to_stored(), path)

    @property
    def order(self) -> int:
        return self.native.order

    @property
    def segments(self) -> int:
        """How many segments' references were counted."""
        return self.native.segments

    @property
    def words(self) -> int:
        """How many tokens those references have."""
        return self.native.words

    @property
    def is_weightless(self) -> bool:
        """Whether all its n-grams have the weight 0, so that every score would be 0."""
        raise NotImplementedError

    @property
    def signature(self) -> str:
        """The order, a hash of the n-grams and their counts, and the tokeniser."""
        return f"{self.order}gram-{self.fingerprint >> 16:012x}+{self.tokenizer.signature}"

    def to_stored(self) -> Stored:
        values = {
            "order": self.order,
            "segments": self.segments,
            "words": self.words,
            "tokenizer": self.tokenizer.to_stored(),
        }
        sections = {
            "vocabulary": self.native.packed_vocabulary(),
            "ngrams": self.native.packed_ngrams(),
        }
        return Stored(self.kind, FORMAT_VERSION, values, sections)

    @classmethod
    def from_stored(cls, stored: Stored, tokenizer: Tokenizer | None = None) -> Self:
        stored.expect(cls.kind, FORMAT_VERSION)
        values, sections = stored.values, stored.sections
        tokenizer = Tokenizer.from_stored(values["tokenizer"], tokenizer)
        check_integer("order", values["order"], 1, _native.MAX_ORDER)
        native = _native.CountTable(
            values["order"],
            bytes(sections["vocabulary"]),
            sections["ngrams"],
            values["segments"],
            values["words"],
        )
        return cls(native, tokenizer, native.fingerprint(thread_count(None)))

    def __add__(self, other: Self) -> Self:
        if type(other) is not type(self):
            return NotImplemented
        if (self.order, self.tokenizer) != (other.order, other.tokenizer):
            raise ValueError(
                f"cannot add the table {other.signature} to {self.signature}; "
                "fit both with the same order and tokeniser"
            )
        larger, smaller = sorted([self.native, other.native], key=len, reverse=True)
        native = larger.merged(smaller)
        return type(self)(native, self.tokenizer, native.fingerprint(thread_count(None)))

    def __radd__(self, start: int) -> Self:
        """Lets `sum` start from 0."""
        return self if start == 0 else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_stored, (self.to_stored(), self.tokenizer)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ReferenceTable) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        size = f"{self.segments:,} segments, {len(self.native):,} n-grams"
        return f"<{type(self).__name__} {self.signature}, {size}>"

    def _identity(self) -> tuple[str, int, int, Tokenizer]:
        return self.kind, self.order, self.fingerprint, self.tokenizer

    @classmethod
    def _as_tokenizer(cls, tokenize: Tokenize | None, language: str | None = None) -> Tokenizer:
        return choose_tokenizer(Tokenizer(cls.default_scheme), tokenize, language)

    @classmethod
    def count(cls, corpus: Corpus, order: int, tokenizer: Tokenizer, threads: int) -> Self:
        """The table of a corpus whose columns have been checked."""
        native = _native.CountTable.count(corpus, tokenizer.native, order, cls.by_segment, threads)
        return cls(native, tokenizer, native.fingerprint(threads))


class NISTTable(ReferenceTable):
    """How often each n-gram occurs in the references: the source of NIST's information weights.

    >>> table = NISTTable.fit(["low tide"]) + NISTTable.fit(["high tide"])
    >>> table == NISTTable.fit(["high tide", "low tide"]), table.words
    (True, 4)
    """

    kind = "a NIST table"
    by_segment = False
    default_order = 5
    default_scheme = "auto-13a"

    @property
    def is_weightless(self) -> bool:
        return self.words > 0 and len(self.native) == 1


class CIDErTable(ReferenceTable):
    """How many segments' references hold each n-gram: CIDEr's document frequencies.

    >>> CIDErTable.fit([["a dog runs", "a dog in a field"], ["a red bus"]]).segments
    2
    """

    kind = "a CIDEr table"
    by_segment = True
    default_order = 4
    default_scheme = "auto-ptb-split"

    @property
    def is_weightless(self) -> bool:
        # If every segment has every n-gram, then there are no more n-grams than in one segment.
        if not 0 < len(self.native) * self.segments <= self.words * self.order:
            return False
        return min(memoryview(self.native.packed_ngrams()).cast("I")[2::3]) == self.segments

    @classmethod
    def _as_tokenizer(cls, tokenize: Tokenize | None, language: str | None = None) -> Tokenizer:
        return super()._as_tokenizer(tokenize and split_again(tokenize), language)


def split_again(tokenize: Tokenize) -> Tokenize:
    """COCO's n-gram scorers split its tokeniser's output at all white space, "1\\xa01/2" too."""
    return "ptb-split" if tokenize == "ptb" else tokenize
