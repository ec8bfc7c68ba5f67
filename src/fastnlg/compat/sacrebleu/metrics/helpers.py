"""N-grams as Counters, for callers that work on sacrebleu's internals. Scoring needs none."""

from collections import Counter
from collections.abc import Iterator, Sequence

from fastnlg.compat.originals import fall_through


def extract_all_word_ngrams(
    line: str, min_order: int, max_order: int
) -> tuple[Counter[tuple[str, ...]], int]:
    """The n-grams of all those orders as tuples, and the number of words."""
    words = line.split()
    orders = range(min_order, max_order + 1)
    return Counter(ngram for n in orders for ngram in _windows(words, n)), len(words)


def extract_word_ngrams(tokens: Sequence[str], n: int) -> Counter[str]:
    """The n-grams of one order, joined by spaces."""
    return Counter(map(" ".join, _windows(tokens, n)))


def extract_char_ngrams(line: str, n: int, include_whitespace: bool = False) -> Counter[str]:
    return Counter(map("".join, _windows(line if include_whitespace else "".join(line.split()), n)))


def extract_all_char_ngrams(
    line: str, max_order: int, include_whitespace: bool = False
) -> list[Counter[str]]:
    return [extract_char_ngrams(line, n + 1, include_whitespace) for n in range(max_order)]


def _windows(items: Sequence[str], n: int) -> Iterator[tuple[str, ...]]:
    return zip(*(items[start:] for start in range(n)), strict=False)


__getattr__ = fall_through(__name__)
