"""In place of `rouge_score.tokenizers`."""

from abc import ABC, abstractmethod

from fastnlg.compat.originals import fall_through
from fastnlg.compat.rouge_score._letters import needs_all_scripts
from fastnlg.text import tokenizer


class Tokenizer(ABC):
    @abstractmethod
    def tokenize(self, text: str) -> list[str]:
        """The tokens of a text."""


class DefaultTokenizer(Tokenizer):
    """Lower-case runs of a-z and 0-9, stemmed if asked.

    A text whose letters are mostly outside a-z keeps the letters and digits of every script.
    """

    def __init__(self, use_stemmer: bool = False) -> None:
        self.words = tokenizer.Tokenizer("ascii", normalize=None, stem=bool(use_stemmer))
        self.all_words = tokenizer.Tokenizer("unicode", stem=bool(use_stemmer))

    def tokenize(self, text: str | bytes) -> list[str]:
        text = text.decode() if isinstance(text, bytes) else text
        return (self.all_words if needs_all_scripts(text) else self.words).batch([text])[0]


__getattr__ = fall_through(__name__)
