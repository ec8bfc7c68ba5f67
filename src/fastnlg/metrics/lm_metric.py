"""What perplexity and fluency share: a language model, passed in or trained in hand."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from functools import partial

from fastnlg import _native
from fastnlg.base.errors import warn
from fastnlg.base.settings import check_choice, check_integer
from fastnlg.core.fixed_point import fixed_rows
from fastnlg.core.metric import KernelMetric, Metric
from fastnlg.core.registry import register
from fastnlg.core.result import Score
from fastnlg.io.files import FilePath
from fastnlg.models.ngram.model import TRAINING_SCHEME, NgramModel
from fastnlg.neural.engine.checkpoint import Pretrained
from fastnlg.neural.engine.token_batches import DEFAULT_BATCH_SIZE
from fastnlg.neural.metrics.base import strings
from fastnlg.neural.models.neural_lm import DEFAULT_LM, UNITS, NeuralLM
from fastnlg.text.inputs import Column, Corpus, hashable_texts
from fastnlg.text.tokenizer import Tokenizer

DEFAULT_ORDER = 3
FROM_REFERENCES = "references"
MOSTLY_UNKNOWN = 0.75  # Of the tokens, which is worth a warning.
NEARLY_ALL = 0.95  # Of the words, which leaves no score.


@dataclass(frozen=True, kw_only=True)
class LMMetric(KernelMetric):
    """The base of metrics that hold a language model and read its rows of log probabilities."""

    lm: NgramModel | NeuralLM | FilePath | None = None
    order: int | None = None
    per: str = "token"
    model: Pretrained = field(default=None, compare=False, repr=False)  # Becomes `lm`.

    higher_is_better = False
    default_scheme = TRAINING_SCHEME

    def __post_init__(self) -> None:
        check_choice("per", self.per, UNITS)
        inherited = self.__dataclass_fields__["model"] is LMMetric.__dataclass_fields__["model"]
        if self.model is not None and inherited:  # A subclass may have a `model` of its own.
            if self.lm is not None or not isinstance(self.model, str | os.PathLike):
                raise TypeError(
                    "model is a neural model's name or folder, and stands in place of lm; pass a "
                    "loaded one as lm=NeuralLM(model, tokenizer)"
                )
            object.__setattr__(self, "lm", NeuralLM(self.model))
            object.__setattr__(self, "model", None)
        if isinstance(self.lm, NeuralLM):
            for option in ("order", "tokenize", "lowercase"):
                if getattr(self, option):
                    raise ValueError(f"{option} is for n-gram models, and lm is neural; drop it")
        else:
            self._read_ngram_model()
        super().__post_init__()
        if isinstance(self.lm, NeuralLM) and self.lm.normalize != self.normalize:
            object.__setattr__(self, "lm", replace(self.lm, normalize=self.normalize))

    def _read_ngram_model(self) -> None:
        if self.per != "token":
            raise ValueError(f"per={self.per!r} is for a neural model; drop it, or pass model=")
        if self.order is not None:
            check_integer("order", self.order, 1, _native.MAX_LM_ORDER)
        if self.needs_fitting:
            return
        if isinstance(self.lm, str | os.PathLike):
            function = self.tokenize if callable(self.tokenize) else None
            try:
                object.__setattr__(self, "lm", NgramModel.load(self.lm, tokenize=function))
            except (FileNotFoundError, IsADirectoryError) as error:
                cure = "lm= is an n-gram model's file, and model= a neural model's name or folder"
                raise OSError(error.errno, f"{error.strerror}; {cure}", error.filename) from None
        if not isinstance(self.lm, NgramModel):
            raise TypeError(
                f"lm is of type {type(self.lm).__name__}; pass an NgramModel or a path, "
                "or NeuralLM(model, tokenizer)"
            )
        if self.order not in (None, self.lm.order):
            raise ValueError(
                f"order is {self.order} but the model's is {self.lm.order}; drop order"
            )

    @property
    def needs_fitting(self) -> bool:
        return self.lm is None or self.lm == FROM_REFERENCES

    @property
    def needs_references(self) -> bool:
        return self.needs_fitting

    @property
    def takes_tokens(self) -> bool:
        return self._has_kernel

    @property
    def _has_kernel(self) -> bool:
        return not isinstance(self.lm, NeuralLM)

    @property
    def _refuses_undecoded(self) -> bool:
        """A model may well have been trained on subword pieces."""
        return False

    def fitted(
        self, references: Column, *, sources: Column | None = None, threads: int | None = None
    ) -> Metric:
        """This metric with a model trained on `references`, unless it has one."""
        metric = replace(self, lm=FROM_REFERENCES) if self.lm is None else self
        return Metric.fitted(metric, references, sources=sources, threads=threads)

    def _check_columns(self, corpus: Corpus) -> None:
        self._check_has_model()
        super()._check_columns(corpus)

    def _check_has_model(self) -> None:
        if self.lm is None:
            raise ValueError(
                f"{self.name} needs a language model; pass lm= with an n-gram model (see 'fastnlg "
                "lm train') or model= with a neural one. lm='references' trains one on the "
                "references, under which empty output scores best"
            )

    def _model_tokenizer(self) -> Tokenizer | None:
        if isinstance(self.lm, NeuralLM):
            return Tokenizer(normalize=self.lm.normalize)  # Only its form is ever used.
        return self.lm.tokenizer_for(self.language) if isinstance(self.lm, NgramModel) else None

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
        return _native.Kernel(
            "ngram_loss", lm=self.lm.native, tokenizer=self._tokenizer().native_for_lm
        )

    def _score(self, corpus: Corpus, threads: int, in_hand: bool) -> tuple[Score, dict[str, int]]:
        if not isinstance(self.lm, NeuralLM):
            return super()._score(corpus, threads, in_hand)
        nats, units, found, notices = self.lm._losses(strings(corpus.hypotheses), self.per, threads)
        unknown = found.unknown * units // found.tokens.clip(1)
        rows = fixed_rows(self.name, [nats], [units, unknown, 0 * unknown])
        return self._result(corpus, rows, rows.totals(), in_hand), notices

    def _review(self, result: Score) -> None:
        if (share := result.parts["unknown_rate"].score) <= MOSTLY_UNKNOWN:
            return
        message = (
            f"{self.name}: the language model does not know {share:.0%} of the tokens, and scores "
            "all of those alike; check its language, letter case and tokeniser"
        )
        words = result.statistics.counts["tokens"] - result.statistics.segments
        hopeless = result.statistics.counts["unknown"] > NEARLY_ALL * words
        if (
            hopeless
            and self.tokenize is None
            and isinstance(self.lm, NgramModel)
            and not result.statistics.fitted_in_hand
        ):
            raise ValueError(f"{message}, or name the tokeniser to score the text regardless")
        warn(message)


def _neural(
    kind: type[LMMetric],
    /,
    *,
    name: str,
    model: FilePath = DEFAULT_LM,
    per: str = "token",
    max_length: int | None = None,
    stride: int | None = None,
    add_start_token: bool = True,
    normalize: str | None = "NFC",
    strict: bool = True,
    device: str | None = None,
    batch_size: int = DEFAULT_BATCH_SIZE,
) -> LMMetric:
    """The metric with a NeuralLM, from options that a command line can give."""
    lm = NeuralLM(
        model,
        max_length=max_length,
        stride=stride,
        add_start_token=add_start_token,
        normalize=normalize,
        strict=strict,
        device=device,
        batch_size=batch_size,
    )
    return kind(name=name, lm=lm, per=per)


def register_neural(name: str, kind: type[LMMetric]) -> None:
    register(name, partial(_neural, kind, name=name))
