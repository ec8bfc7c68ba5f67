"""The `kenlm` module, over NgramModel. docs/drop-in/kenlm.md lists the differences."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from fastnlg import _native
from fastnlg.base.errors import FormatError, warn
from fastnlg.compat.strictness import is_strict
from fastnlg.models.ngram.model import NgramModel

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

_ANGLE_BRACKET = ord("<")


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

    _warned = False

    def __init__(self, path: str | bytes | os.PathLike[str], config: Config | None = None) -> None:
        if not isinstance(config, Config | None):
            raise TypeError(f"config must be a kenlm.Config, not {type(config).__name__}")
        self.path = os.path.abspath(os.fsencode(path))
        try:
            table = NgramModel.load(os.fsdecode(self.path)).native
        except (OSError, FormatError) as error:
            raise OSError(f"Cannot read model '{path!s}' ({error})") from error
        self._order = table.order
        self._attach(table)

    @property
    def order(self) -> int:
        return self._order

    def perplexity(self, sentence: str | bytes) -> float:
        """That of one sentence, counting its words and </s>."""
        log10_prob = self.score(sentence)
        text = sentence.encode(errors="surrogatepass") if isinstance(sentence, str) else sentence
        words = text.split()
        if _ANGLE_BRACKET in text:
            words = _without_markers(words, True, True)[1]
        return float(10.0 ** (-log10_prob / (len(words) + 1)))

    def full_scores(
        self, sentence: str | bytes, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]:
        """For each token, the three values of a FullScoreReturn."""
        yield from self._full_scores(sentence, bos, eos)

    def BaseFullScore(self, in_state: State, word: str, out_state: State) -> FullScoreReturn:
        """As `BaseScore`, and says how the word matched."""
        return FullScoreReturn(*self._full_score(in_state, word, out_state))

    def _rescore(self, found: Any, sentence: str | bytes, bos: bool, eos: bool) -> Any:
        """The base class passes its result here if the text has a marker that was also added.

        A marker at an end of the text counts once. Its second entry in `full_scores` has the
        probability 1, so that there is still an entry for each token.
        """
        text = sentence.encode(errors="surrogatepass") if isinstance(sentence, str) else sentence
        begins, words, ends = _without_markers(text.split(), bos, eos)
        if not (begins or ends):
            if not self._warned:
                self._warned = True
                warn(
                    "a sentence holds <s> or </s>, which kenlm also adds itself; score each "
                    "sentence apart and without them, or pass bos=False and eos=False"
                )
            return found
        if isinstance(found, float):
            return self.score(b" ".join(words), bos, eos)
        certain = [(0.0, 1, False)]
        return certain * begins + self._full_scores(b" ".join(words), bos, eos) + certain * ends

    def __repr__(self) -> str:
        return f"<Model from {os.path.basename(self.path)!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.path,)


class LanguageModel(Model):
    """The earlier name of Model."""


def _without_markers(words: list[bytes], bos: bool, eos: bool) -> tuple[int, list[bytes], int]:
    """How many markers are dropped at the start, the words left, and how many at the end."""
    if not is_strict():
        return 0, words, 0
    begins = len(list(takewhile(b"<s>".__eq__, words))) if bos else 0
    ends = len(list(takewhile(b"</s>".__eq__, reversed(words)))) if eos else 0
    return begins, words[begins : len(words) - ends], ends
