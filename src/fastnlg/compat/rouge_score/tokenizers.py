"""In place of `rouge_score.tokenizers`."""

from abc import ABC, abstractmethod

from fastnlg.compat.originals import fall_through
from fastnlg.core import tokenizer


class Tokenizer(ABC):
    @abstractmethod
    def tokenize(self, text: str) -> list[str]:
        """The tokens of a text."""


class DefaultTokenizer(Tokenizer):
    """Lower-case runs of a-z and 0-9, stemmed if asked."""

    def __init__(self, use_stemmer: bool = False) -> None:
        self._words = tokenizer.Tokenizer("ascii", normalize=None, stem=bool(use_stemmer))

    def tokenize(self, text: str | bytes) -> list[str]:
        return self._words(text.decode() if isinstance(text, bytes) else text)


__getattr__ = fall_through(__name__)
