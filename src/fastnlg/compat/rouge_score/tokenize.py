"""In place of `rouge_score.tokenize`."""

from typing import Any

from fastnlg.compat.originals import fall_through
from fastnlg.core.tokenizer import Tokenizer

_WORDS = Tokenizer("ascii", normalize=None)


def tokenize(text: str | bytes, stemmer: Any) -> list[str]:
    """Lower-case runs of a-z and 0-9. `stemmer` is None or has a `stem` method."""
    words = _WORDS(text.decode() if isinstance(text, bytes) else text)
    if not stemmer:
        return words
    stems = (stemmer.stem(word) if len(word) > 3 else word for word in words)
    return [stem for stem in stems if _WORDS(stem) == [stem]]


__getattr__ = fall_through(__name__)
