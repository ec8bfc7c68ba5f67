"""The interface that every metric shares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from fastnlg import _native
from fastnlg.base.errors import warn
from fastnlg.base.settings import check_flag, thread_count
from fastnlg.base.signature import Described, format_settings
from fastnlg.core.formula import Formula, describe_failures
from fastnlg.core.result import Score
from fastnlg.core.shared_pass import evaluate
from fastnlg.core.statistics import Statistics
from fastnlg.text.inputs import Column, Corpus, Text, as_column, as_corpus, as_texts, hashable_texts
from fastnlg.text.languages import language_code, scheme_for
from fastnlg.text.notices import report_notices
from fastnlg.text.segmenters import SentencePiece
from fastnlg.text.tokenizer import Tokenize, Tokenizer

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MAX_PAIRS = 2**31
PAIRS_AT_ONCE = 1 << 16


@dataclass(frozen=True, kw_only=True)
class Metric(Described, ABC):
    """Turns each segment into a row of statistics; a score is a function of summed rows.

    A metric is an immutable, picklable dataclass whose fields are its settings. A subclass gives
    `range`, `_formula` and `_rows`, or derives from KernelMetric.

    Args:
        name: The key of its result.
        raw_references: Read several references as the cited tools do: a blank one counts, and the
            first of those that tie is taken. By default a blank one beside others is missing, and
            their order does not matter.

    >>> from fastnlg import ROUGE
    >>> rouge = ROUGE(1)
    >>> rouge.corpus(["low tide", "high tide"], ["low tide", "high water"]).score
    0.75
    >>> rouge.sentence("high tide", ["high water", "high tide"])
    1.0
    """

    name: str = ""
    raw_references: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise TypeError(f"name is {self.name!r}; pass a string")
        if not self.name:
            object.__setattr__(self, "name", self._default_name())
        check_flag("raw_references", self.raw_references)

    @property
    @abstractmethod
    def range(self) -> tuple[float, float]:
        """The lowest and the highest possible score."""

    @property
    def higher_is_better(self) -> bool:
        """False for error rates, perplexity and their like."""
        return True

    @property
    def needs_references(self) -> bool:
        """Whether it reads references, to compare with or to fit on."""
        return True

    @property
    def needs_sources(self) -> bool:
        """Whether it reads each segment's input, such as a source text or a dialogue context."""
        return False

    @property
    def takes_tokens(self) -> bool:
        """Whether input may come as Tokens."""
        return True

    @property
    def needs_fitting(self) -> bool:
        """Whether it lacks its model or table, and so fits one on each corpus that it scores."""
        return False

    @property
    def sums_rows(self) -> bool:
        """False for the few metrics, such as self-BLEU, that look at a corpus as a whole."""
        return True

    @property
    def signature(self) -> str:
        """Every setting that affects the number. A Score's adds what depends on the corpus."""
        return self._signature() if self._may_change else self._lasting_signature

    def corpus(
        self,
        hypotheses: Column,
        references: Column | None = None,
        *,
        sources: Column | None = None,
        threads: int | None = None,
    ) -> Score:
        """Score a corpus. `references[i]` is one text, or a list of texts, for `hypotheses[i]`."""
        result = self._measure(hypotheses, references, sources, threads)
        self._review(result)
        return result

    def statistics(
        self,
        hypotheses: Column,
        references: Column | None = None,
        *,
        sources: Column | None = None,
        threads: int | None = None,
    ) -> Statistics:
        """The totals of one batch, to be added to those of others."""
        return self._measure(hypotheses, references, sources, threads).statistics

    def sentence(
        self,
        hypothesis: Text,
        references: Text | Column | None = None,
        *,
        source: Text | None = None,
    ) -> float:
        """Score one segment: the value that it has in `corpus(...).segments`."""
        self._refuse_unfitted("one sentence")
        groups = None if references is None else [references]
        totals = self.statistics([hypothesis], groups, sources=None if source is None else [source])
        return totals.formula.segment(totals.totals)

    def pairwise(
        self, candidates: Column, others: Column | None = None, *, threads: int | None = None
    ) -> NDArray[np.float64]:
        """The score of each candidate (a row) with each of `others` (a column) as its reference.

        `others` defaults to the candidates.

        >>> from fastnlg import ROUGE
        >>> ROUGE(1).pairwise(["low tide", "high tide"]).tolist()
        [[1.0, 0.5], [0.5, 1.0]]
        """
        rows = as_texts(candidates, "candidates")
        columns = rows if others is None else as_texts(others, "others")
        self._check_pairs(rows, columns)
        if len(rows) * len(columns) > MAX_PAIRS:
            raise ValueError(
                f"a matrix of {len(rows)} x {len(columns)} exceeds the limit of {MAX_PAIRS} pairs "
                "(16 GB); pass the candidates in blocks"
            )
        return self._pairwise(rows, columns, thread_count(threads))

    def fitted(
        self, references: Column, *, sources: Column | None = None, threads: int | None = None
    ) -> Metric:
        """This metric with its model or table fitted on `references`, if it needs one.

        >>> from fastnlg import NIST
        >>> NIST().fitted(["low tide", "high tide"]).sentence("low water", "low tide")
        1.0
        """
        if not self.needs_fitting:
            return self
        groups = as_column(references, "references", lists=True)
        if not groups:
            raise ValueError("there are no references to fit on; pass at least one")
        corpus = as_corpus([""] * len(groups), groups, sources)
        self._check_columns(corpus)
        return self._fit(self._view(corpus), thread_count(threads))

    # What a subclass gives or overrides.

    @abstractmethod
    def _formula(self) -> Formula:
        """How rows become scores."""

    @abstractmethod
    def _rows(self, corpus: Corpus, threads: int) -> _native.Rows:
        """One row per segment, with the formula's columns."""

    def _fit(self, corpus: Corpus, threads: int) -> Metric:
        """For a metric that needs fitting: a copy that has been fitted on the references."""
        raise NotImplementedError

    def _pairwise(
        self, candidates: _native.Texts, others: _native.Texts, threads: int
    ) -> NDArray[np.float64]:
        """For a metric that compares two texts: the matrix, preparing each text only once."""
        raise ValueError(f"{self.name} has no all-pairs form; pass the pairs to corpus() instead")

    def _default_name(self) -> str:
        return type(self).__name__.lower()

    def _settings(self) -> dict[str, object]:
        """What the signature shows."""
        ordered = sorted(fields(self), key=lambda field: field.kw_only is True)
        hidden = ("name", "raw_references", "language")
        return {f.name: getattr(self, f.name) for f in ordered if f.name not in hidden}

    def _review(self, result: Score) -> None:
        """Refuse a whole corpus's result if it is no score, and warn of what is only odd in it."""
        if not (failures := result.failures):
            return
        try:
            _ = result.score
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None
        causes = describe_failures(failures)
        scored, total = result.statistics.scored, result.statistics.segments
        warn(
            f"{self.name}: {total - scored} of {total} segments failed ({causes}); they have no "
            f"score, and the mean is of the other {scored}"
        )

    @property
    def _reversed_parts(self) -> tuple[str, ...]:
        """The parts that fall when the score rises with quality, or rise when it falls."""
        return ()

    @property
    def _usual_range(self) -> tuple[float, float]:
        """`range`, except that an error rate ends at the score of empty output."""
        return self.range

    @property
    def _has_kernel(self) -> bool:
        return False

    @property
    def _may_change(self) -> bool:
        """Whether it holds a neural model, whose weights its owner may be training."""
        return False

    @property
    def _shares_work(self) -> bool:
        """Whether it is cheaper on several systems at once, through `_score_together`."""
        return False

    def _score_together(
        self, corpora: Sequence[Corpus], threads: int, in_hand: bool
    ) -> list[tuple[Score, dict[str, int]]]:
        """`_score` of each corpus. They have the same references and sources."""
        raise NotImplementedError

    @property
    def _refuses_undecoded(self) -> bool:
        """Whether a corpus that is full of subword pieces or special tokens is an error."""
        return False

    def _in_language(self, language: str) -> Metric:
        """This metric for text in that language, unless it has a language already."""
        return self

    # The steps that all metrics share.

    def _view(self, corpus: Corpus) -> Corpus:
        """The corpus with the references that this metric reads."""
        return corpus.as_given() if self.raw_references else corpus

    def _signature(self) -> str:
        settings = {**self._settings(), "raw_references": self.raw_references or None}
        return f"{type(self).__name__}|{format_settings(settings)}".rstrip("|")

    @cached_property
    def _lasting_signature(self) -> str:
        return self._signature()

    def _measure(
        self,
        hypotheses: Column,
        references: Column | None,
        sources: Column | None,
        threads: int | None,
    ) -> Score:
        corpus = as_corpus(hypotheses, references, sources)
        return evaluate([self], [corpus], thread_count(threads))[0][0]

    def _pairwise_as_corpus(
        self, candidates: _native.Texts, others: _native.Texts, threads: int
    ) -> NDArray[np.float64]:
        """A `_pairwise` for a metric that has no faster way: each pair is a segment."""
        import numpy as np

        rows, columns = hashable_texts(candidates), hashable_texts(others)
        scores = np.empty(len(rows) * len(columns))
        for first in range(0, len(scores), PAIRS_AT_ONCE):
            pairs = np.arange(first, min(first + PAIRS_AT_ONCE, len(scores)))
            row, column = np.divmod(pairs, len(columns))
            texts = map(rows.__getitem__, row.tolist()), map(columns.__getitem__, column.tolist())
            scores[pairs] = self._score(as_corpus(*texts, None), threads, False)[0].segments
        if failed := np.isnan(scores).sum():
            raise ValueError(f"{self.name} failed on {failed} pairs; pass them to corpus() instead")
        return scores.reshape(len(rows), len(columns))

    def _check_columns(self, corpus: Corpus) -> None:
        if self.needs_references and not corpus.references:
            unless = ", or give it a fitted model" if self.needs_fitting else ""
            raise ValueError(f"{self.name} needs references; pass them{unless}")
        if self.needs_sources and not corpus.sources:
            raise ValueError(f"{self.name} needs sources; pass one per hypothesis")
        self._check_texts(corpus.hypotheses, corpus.references)

    def _check_pairs(self, candidates: _native.Texts, others: _native.Texts) -> None:
        self._refuse_unfitted("one matrix")
        if self.needs_sources or not self.needs_references:
            raise ValueError(f"{self.name} does not compare two texts; use corpus() instead")
        self._check_texts(candidates, others)
        if self._refuses_undecoded:
            found = {"undecoded": candidates.estimate_undecoded()}
            report_notices([(self.name, found)], len(candidates), "candidates")

    def _check_texts(self, *columns: _native.Texts) -> None:
        if not self.takes_tokens and any(column.count_tokenized() for column in columns):
            raise ValueError(f"{self.name} compares characters, not Tokens; pass it strings")

    def _refuse_unfitted(self, what: str) -> None:
        if self.needs_fitting:
            raise ValueError(
                f"{self.name} has no model or table, and one fitted on {what} would give it a "
                "scale of its own; pass one in, or use metric.fitted(all_references)"
            )

    def _score(self, corpus: Corpus, threads: int, in_hand: bool) -> tuple[Score, dict[str, int]]:
        """The result outside the kernels' shared pass, and how many segments got each notice."""
        rows = self._rows(corpus, threads)
        return self._result(corpus, rows, rows.totals(), in_hand), {}

    def _result(
        self, corpus: Corpus, rows: _native.Rows, totals: tuple[int, ...], in_hand: bool
    ) -> Score:
        references = corpus.references_per_segment() if self.needs_references or in_hand else 0
        statistics = Statistics(
            self._formula(),
            self.signature,
            totals,
            len(rows),
            references,
            in_hand,
            self.higher_is_better,
            self._reversed_parts,
        )
        return Score(self.name, statistics, rows)


class _Unset(str):
    """The default of `normalize`, which gives way to the form of a model's own tokeniser."""


@dataclass(frozen=True, kw_only=True)
class TokenMetric(Metric):
    """A metric that splits its texts with a tokeniser. These options mean the same in all of them.

    Args:
        tokenize: A tokeniser's name, a function or a Tokenizer. By default it is that of the
            metric's model or, without one, the cited tool's, except that scripts without spaces
            are split into characters.
        lowercase: Ignore letter case.
        normalize: The Unicode normal form: by default the model's, or else "NFC". A byte-order mark
            at the start is dropped too. With None, the text is read as it is.
        language: The language of the text, such as "ja", or a pair such as "en-ja". It chooses the
            field's tokeniser for that language, unless `tokenize` or a model has chosen one.
    """

    tokenize: Tokenize | None = None
    lowercase: bool = False
    normalize: str | None = _Unset("NFC")
    language: str | None = None

    default_scheme: ClassVar[str] = "auto-13a"
    always_lowercase: ClassVar[bool] = False

    def __post_init__(self) -> None:
        """A subclass loads its model before it calls this."""
        super().__post_init__()
        check_flag("lowercase", self.lowercase)
        if self.language is not None:
            object.__setattr__(self, "language", language_code(self.language))
        if isinstance(self.tokenize, str) and (pieces := SentencePiece.named(self.tokenize)):
            object.__setattr__(self, "tokenize", pieces)
        if isinstance(self.normalize, _Unset):
            own = self.tokenize if isinstance(self.tokenize, Tokenizer) else self._model_tokenizer()
            object.__setattr__(self, "normalize", own.normalize if own else "NFC")
        self._tokenizer()

    def _model_tokenizer(self) -> Tokenizer | None:
        """The tokeniser that the metric's model or table was fitted with."""
        return None

    def _scheme(self) -> Tokenize:
        """The tokeniser that was named, or else the model's, or else the language's."""
        if self.tokenize is not None and not self._is_automatic:
            return self.tokenize
        if self.tokenize is None and (own := self._model_tokenizer()):
            return own.scheme
        return scheme_for(str(self.tokenize or self.default_scheme), self.language)

    def _tokenizer(self) -> Tokenizer:
        chosen = self._scheme()
        base = chosen if isinstance(chosen, Tokenizer) else self._model_tokenizer() or Tokenizer()
        scheme = base.scheme if chosen is base else chosen
        lowercase = base.lowercase or self.lowercase or self.always_lowercase
        return Tokenizer(scheme, lowercase, self.normalize, base.stem)

    @property
    def _is_automatic(self) -> bool:
        """Whether the choice of tokeniser was left to the metric."""
        name = self.tokenize
        return name is None or (isinstance(name, str) and name.startswith("auto-"))

    @property
    def _refuses_undecoded(self) -> bool:
        return self._is_automatic

    def _in_language(self, language: str) -> Metric:
        return self if self.language else replace(self, language=language)

    def _settings(self) -> dict[str, object]:
        lowercase = None if self.always_lowercase else self.lowercase
        return {**super()._settings(), "tokenize": self._scheme(), "lowercase": lowercase}


@dataclass(frozen=True, kw_only=True)
class KernelMetric(TokenMetric):
    """A metric whose rows come from a C++ kernel, and which shares tokens with others like it."""

    @abstractmethod
    def _kernel(self) -> _native.Kernel:
        """The kernel that a file of cpp/metrics registers, with this metric's settings."""

    @property
    def _has_kernel(self) -> bool:
        """False when a neural model stands in for the usual one; `_score` then does the work."""
        return True

    @property
    def _may_change(self) -> bool:
        return not self._has_kernel

    def sentence(
        self,
        hypothesis: Text,
        references: Text | Column | None = None,
        *,
        source: Text | None = None,
    ) -> float:
        """Score one segment: the value that it has in `corpus(...).segments`."""
        scorer = self._sentence_scorer
        value = None if scorer is None else scorer.score(hypothesis, references, source)
        return super().sentence(hypothesis, references, source=source) if value is None else value

    def _pairwise(
        self, candidates: _native.Texts, others: _native.Texts, threads: int
    ) -> NDArray[np.float64]:
        import numpy as np

        scores = np.empty((len(candidates), len(others)))
        notices = self._pair_scorer().matrix(candidates, others, scores.data, threads)
        report_notices([(self.name, notices)], scores.size, "pairs")
        return scores

    def _pair_scorer(self) -> _native.PairScorer:
        formula = self._formula()
        return _native.PairScorer(self._kernel(), formula.native, formula.output)

    def _rows(self, corpus: Corpus, threads: int) -> _native.Rows:
        return _native.Plan([self._kernel()]).measure(corpus, threads, None)[0][0]

    @cached_property
    def _sentence_scorer(self) -> _native.SentenceScorer | None:
        self._refuse_unfitted("one sentence")
        if not self._has_kernel:
            return None
        formula = self._formula()
        guarded = self._refuses_undecoded
        return _native.SentenceScorer(self._kernel(), formula.native, formula.output, guarded)
