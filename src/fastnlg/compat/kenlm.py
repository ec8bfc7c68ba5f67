"""The `kenlm` module, over NgramModel. docs/drop-in/kenlm.md lists the differences."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fastnlg import _native
from fastnlg.core.errors import FormatError, warn
from fastnlg.models.ngram_model import NgramModel

__all__ = [
    "ARPALoadComplain",
    "Config",
    "FullScoreReturn",
    "LanguageModel",
    "LoadMethod",
    "Model",
    "State",
]

State = _native.NgramState


class LoadMethod:
    LAZY = 0
    POPULATE_OR_LAZY = 1
    POPULATE_OR_READ = 2
    READ = 3
    PARALLEL_READ = 4


class ARPALoadComplain:
    ALL = 0
    EXPENSIVE = 1
    NONE = 2


@dataclass(eq=False, slots=True)
class Config:
    """Without effect: binaries are always mapped, and only a terminal gets progress."""

    load_method: int = LoadMethod.POPULATE_OR_READ
    show_progress: bool = True
    arpa_complain: int = ARPALoadComplain.ALL


@dataclass(eq=False, slots=True)
class FullScoreReturn:
    """A word's log10 probability, the length of the n-gram that matched, and if it is unknown."""

    log_prob: float
    ngram_length: int
    oov: bool

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.log_prob!r}, {self.ngram_length!r}, {self.oov!r})"


class Model(_native.NgramQueries):
    """A model in any file that `NgramModel.load` reads. Text is split at ASCII white space.

    The base class has `score`, `BaseScore`, `BeginSentenceWrite`, `NullContextWrite` and `in`.
    """

    def __init__(self, path: str | bytes | os.PathLike[str], config: Config | None = None) -> None:
        if not isinstance(config, Config | None):
            raise TypeError(f"config must be a kenlm.Config, not {type(config).__name__}")
        self.path = os.path.abspath(os.fsencode(path))
        try:
            table = NgramModel.load(os.fsdecode(self.path)).native
        except (OSError, FormatError) as error:
            raise OSError(f"Cannot read model '{path!s}' ({error})") from error
        self._order = table.order
        self._attach(table, _warn_of_markers)

    @property
    def order(self) -> int:
        return self._order

    def perplexity(self, sentence: str | bytes) -> float:
        """That of one sentence, counting its words and </s>."""
        log10_prob = self.score(sentence)
        text = sentence.encode(errors="surrogatepass") if isinstance(sentence, str) else sentence
        return float(10.0 ** (-log10_prob / (len(text.split()) + 1)))

    def full_scores(
        self, sentence: str | bytes, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]:
        """For each token, the three values of a FullScoreReturn."""
        yield from self._full_scores(sentence, bos, eos)

    def BaseFullScore(self, in_state: State, word: str, out_state: State) -> FullScoreReturn:
        """As `BaseScore`, and says how the word matched."""
        return FullScoreReturn(*self._full_score(in_state, word, out_state))

    def __repr__(self) -> str:
        return f"<Model from {os.path.basename(self.path)!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.path,)


class LanguageModel(Model):
    """The earlier name of Model."""


def _warn_of_markers() -> None:
    warn(
        "a sentence holds <s> or </s>, which kenlm adds itself, so they count twice; remove them, "
        "or pass bos=False and eos=False"
    )
