"""Perplexity and cross-entropy. The kernel and the formulas are in cpp/metrics/perplexity.cpp."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, field, replace
from functools import partial

from fastnlg import _native
from fastnlg.core.errors import warn
from fastnlg.core.files import FilePath
from fastnlg.core.fixed_point import fixed_rows
from fastnlg.core.formula import Formula
from fastnlg.core.inputs import Corpus, hashable_texts
from fastnlg.core.metric import KernelMetric, Metric
from fastnlg.core.notices import NOTICES, Notice
from fastnlg.core.registry import register
from fastnlg.core.result import Score
from fastnlg.core.settings import check_choice, check_integer, check_number
from fastnlg.core.tokenizer import Tokenize, Tokenizer
from fastnlg.metrics.neural.base import strings
from fastnlg.models.checkpoint import Pretrained
from fastnlg.models.neural_lm import DEFAULT_LM, UNITS, NeuralLM
from fastnlg.models.ngram_model import KENLM_TOKENIZER, NgramModel
from fastnlg.models.token_batches import DEFAULT_BATCH_SIZE

DEFAULT_ORDER = 3
MOSTLY_UNKNOWN = 0.75
TOKENS_IN_A_WORD = 20

NOTICES["nothing_to_predict"] = Notice(
    "have no token to predict, and each counts as one blind guess at the model's vocabulary; "
    "leave empty texts out if they are not meant to count"
)
NOTICES["unspaced"] = Notice(
    f"have over {TOKENS_IN_A_WORD} tokens a word, as in scripts without spaces, so their "
    "perplexity per word is huge or infinite; pass per='byte'"
)


@dataclass(frozen=True, kw_only=True)
class NgramLoss(KernelMetric):
    """The base of metrics that hold a language model and read its rows of log probabilities."""

    lm: NgramModel | NeuralLM | FilePath | None = None
    order: int | None = None
    tokenize: Tokenize | None = None
    lowercase: bool = False
    normalize: str | None = None
    per: str = "token"
    model: Pretrained = field(default=None, compare=False, repr=False)  # Becomes `lm`.

    higher_is_better = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("per", self.per, UNITS)
        inherited = self.__dataclass_fields__["model"] is NgramLoss.__dataclass_fields__["model"]
        if self.model is not None and inherited:  # A subclass may have a `model` of its own.
            if self.lm is not None or not isinstance(self.model, str | os.PathLike):
                raise TypeError(
                    "model is a neural model's name or folder, and stands in place of lm; pass a "
                    "loaded one as lm=NeuralLM(model, tokenizer)"
                )
            object.__setattr__(self, "lm", NeuralLM(self.model))
            object.__setattr__(self, "model", None)
        if isinstance(self.lm, NeuralLM):
            for option in ("order", "tokenize", "lowercase", "normalize"):
                if getattr(self, option):
                    raise ValueError(f"{option} is for n-gram models, and lm is neural; drop it")
            return
        if self.per != "token":
            raise ValueError(f"per={self.per!r} is for a neural model; drop it, or pass model=")
        if self.order is not None:
            check_integer("order", self.order, 1, _native.MAX_LM_ORDER)
        if isinstance(self.lm, str | os.PathLike):
            function = self.tokenize if callable(self.tokenize) else None
            try:
                object.__setattr__(self, "lm", NgramModel.load(self.lm, tokenize=function))
            except (FileNotFoundError, IsADirectoryError) as error:
                cure = "lm= is an n-gram model's file, and model= a neural model's name or folder"
                raise OSError(error.errno, f"{error.strerror}; {cure}", error.filename) from None
        if not isinstance(self.lm, NgramModel | None):
            raise TypeError(
                f"lm is of type {type(self.lm).__name__}; pass an NgramModel or a path, "
                "or NeuralLM(model, tokenizer)"
            )
        if self.lm is not None and self.order not in (None, self.lm.order):
            raise ValueError(
                f"order is {self.order} but the model's is {self.lm.order}; drop order"
            )
        self._tokenizer()

    @property
    def needs_fitting(self) -> bool:
        return self.lm is None

    @property
    def needs_references(self) -> bool:
        return self.lm is None

    @property
    def takes_tokens(self) -> bool:
        return self._has_kernel

    @property
    def _has_kernel(self) -> bool:
        return not isinstance(self.lm, NeuralLM)

    def _tokenizer(self) -> Tokenizer:
        own = self.lm.tokenizer if isinstance(self.lm, NgramModel) else KENLM_TOKENIZER
        return own.overridden(self.tokenize, self.lowercase, self.normalize)

    def _settings(self) -> dict[str, object]:
        if isinstance(self.lm, NeuralLM):
            return {"lm": self.lm, "per": self.per}
        if isinstance(self.lm, NgramModel):
            return {"lm": replace(self.lm, tokenizer=self._tokenizer())}
        return {"order": self.order or DEFAULT_ORDER, "tokenize": self._tokenizer()}

    def _fit(self, corpus: Corpus, threads: int) -> Metric:
        # A repeated reference is no new evidence, and would upset the counts behind the discounts.
        lm = NgramModel.train(
            list(dict.fromkeys(hashable_texts(corpus.references))),
            self.order or DEFAULT_ORDER,
            discount_fallback=True,
            tokenize=self._tokenizer(),
            threads=threads,
        )
        return replace(self, lm=lm)

    def _kernel(self) -> _native.Kernel:
        assert isinstance(self.lm, NgramModel)
        return _native.Kernel("ngram_loss", lm=self.lm.native, tokenizer=self._tokenizer().native)

    def _score(self, corpus: Corpus, threads: int, in_hand: bool) -> tuple[Score, dict[str, int]]:
        if not isinstance(self.lm, NeuralLM):
            return super()._score(corpus, threads, in_hand)
        nats, units, found = self.lm._losses(strings(corpus.hypotheses), self.per, threads)
        unknown = found.unknown * units // found.tokens.clip(1)
        rows = fixed_rows(self.name, [nats], [units, unknown])
        notices = {
            "nothing_to_predict": int((found.tokens == 0).sum()),
            "unspaced": int((found.tokens > TOKENS_IN_A_WORD * units).sum()),
        }
        return self._result(corpus, rows, rows.totals(), in_hand), notices

    def _review(self, result: Score) -> None:
        if (share := result.parts["unknown_rate"].score) > MOSTLY_UNKNOWN:
            warn(
                f"{self.name}: the language model does not know {share:.0%} of the tokens, and "
                "scores all of those alike; check its language, letter case and tokeniser"
            )


@dataclass(frozen=True, kw_only=True)
class Perplexity(NgramLoss):
    """How surprising the hypotheses are to a language model.

    Perplexity = p(w_1 .. w_N) ^ (-1 / N), over all words and end markers of the corpus. Unknown
    words count, and `parts["unknown_rate"]` is their share. Compare only scores from one model.

    Args:
        lm: An NgramModel, the path of one, or a NeuralLM. Without it, a model is trained on the
            distinct references in hand, and the score says how like them the hypotheses are.
        model: A causal model's name on the Hugging Face hub, or folder: short for
            `lm=NeuralLM(model)`.
        per: With a NeuralLM, N counts each "token", "word" or UTF-8 "byte", and no end markers.
        order: Of the model that is trained in hand; 3 by default.
        tokenize: Replaces the model's tokeniser. In hand and for ARPA files that is "space".
        lowercase: Lower-case the text, even if the model's tokeniser does not.
        normalize: A Unicode normal form, such as "NFC".

    >>> lm = NgramModel.train(["low tide", "high tide"], order=2, discount_fallback=True)
    >>> round(Perplexity(lm=lm).corpus(["low tide"]).score, 2)
    1.94
    """

    range = (1.0, math.inf)

    def _formula(self) -> Formula:
        return Formula("perplexity")


@dataclass(frozen=True, kw_only=True)
class CrossEntropy(NgramLoss):
    """The logarithm of perplexity, by default in bits per token.

    Args:
        base: Of the logarithm; `math.e` gives nats. The other options are those of Perplexity.

    >>> lm = NgramModel.train(["low tide", "high tide"], order=2, discount_fallback=True)
    >>> round(CrossEntropy(lm=lm).sentence("low tide"), 2)
    0.96
    """

    base: float = 2.0

    range = (0.0, math.inf)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("base", self.base, 2)

    def _default_name(self) -> str:
        return "cross_entropy"

    def _settings(self) -> dict[str, object]:
        return {**super()._settings(), "base": float(self.base)}

    def _formula(self) -> Formula:
        return Formula("cross_entropy", base=float(self.base))


def _neural(
    kind: type[NgramLoss],
    /,
    *,
    name: str,
    model: FilePath = DEFAULT_LM,
    per: str = "token",
    max_length: int | None = None,
    stride: int | None = None,
    add_start_token: bool = True,
    device: str | None = None,
    batch_size: int = DEFAULT_BATCH_SIZE,
) -> NgramLoss:
    """The metric with a NeuralLM, from options that a command line can give."""
    lm = NeuralLM(
        model,
        max_length=max_length,
        stride=stride,
        add_start_token=add_start_token,
        device=device,
        batch_size=batch_size,
    )
    return kind(name=name, lm=lm, per=per)


def register_neural(name: str, kind: type[NgramLoss]) -> None:
    register(name, partial(_neural, kind, name=name))


register_neural("neural_perplexity", Perplexity)
register_neural("neural_cross_entropy", CrossEntropy)
register("perplexity", Perplexity)
register("cross_entropy", CrossEntropy)
