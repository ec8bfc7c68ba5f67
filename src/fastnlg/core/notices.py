"""Warnings for the suspicious input that kernels count."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from fastnlg.core.errors import warn


class Notice(NamedTuple):
    """A test on input, and what happens when more than `share` of the segments fail it.

    `message` follows "N of M segments". It is an error if `refuses` is set, and else a warning.
    """

    message: str
    share: float = 0.0
    refuses: bool = False


# By the names that kernels give to `Notices::add`. A metric's module adds the kinds of its own.
NOTICES = {
    "byte_order_mark": Notice(
        "start with a byte-order mark (U+FEFF), which sticks to the first word; "
        "read the file with encoding='utf-8-sig'"
    ),
    "combining_marks": Notice(
        "have accents stored apart from their letters on one side only, so that words which look "
        "equal may not match; leave normalize at 'NFC', or give a drop-in text that is in NFC"
    ),
    "dropped_letters": Notice(
        "have letters outside a-z, which rouge-score's 'ascii' tokeniser drops; "
        "fastnlg.ROUGE keeps them by default"
    ),
    "empty_reference": Notice(
        "have an empty reference, which nothing can match; drop them, unless they are silence. In "
        "a drop-in, pass None for a missing reference, or BLEU loses its brevity penalty"
    ),
    "unsplit_script": Notice(
        "are mostly in a script without spaces, and the tokeniser leaves whole clauses as single "
        "words; use tokenize='zh' for Chinese, or 'char'. In sacrebleu's TER, asian_support=True "
        "needs normalized=True",
        share=0.1,
    ),
    "undecoded": Notice(
        "hold subword pieces such as 'ba@@ ker' or special tokens such as <pad> and </s>, which "
        "would count as words; decode the text first (with skip_special_tokens=True), or name a "
        "tokeniser with tokenize= or --tokenize to score it as it is",
        share=0.5,
        refuses=True,
    ),
    "unknown_to_space": Notice(
        "are compared with a text of which the latent space knows no word; fit it on text of that "
        "language, and note that a cross-language space compares with the sources",
        share=0.5,
        refuses=True,
    ),
    "unknown_to_vectors": Notice(
        "are compared with a text in which no word has a vector; pass vectors of that language, "
        "and lowercase=True if they are uncased",
        share=0.5,
        refuses=True,
    ),
}


_segments_apart = ContextVar("segments_apart", default=False)


@contextmanager
def judging_segments_apart() -> Iterator[None]:
    """Within it, no refusal depends on the rest of the batch: one segment is enough for an error.

    Subword pieces are not refused at all, since in one segment they are only wrong words.
    """
    token = _segments_apart.set(True)
    try:
        yield
    finally:
        _segments_apart.reset(token)


def _allowed(kind: str, total: int) -> float:
    """How many of the segments may fail a test before that is reported."""
    if NOTICES[kind].refuses and _segments_apart.get():
        return total if kind == "undecoded" else 0
    return NOTICES[kind].share * total


def report_notices(
    found: Iterable[tuple[str, Mapping[str, int]]], total: int, unit: str = "segments"
) -> set[str]:
    """Warn once per kind, from each metric's name and its segments by kind; return those kinds."""
    by_kind: dict[str, dict[str, int]] = {}
    for name, counts in found:
        for kind, count in counts.items():
            if count > _allowed(kind, total):
                by_kind.setdefault(kind, {})[name] = count
    for kind in sorted(by_kind, key=lambda kind: not NOTICES[kind].refuses):
        by_name = by_kind[kind]
        names, count = ", ".join(by_name), max(by_name.values())
        message = f"{names}: {count} of {total} {unit} {NOTICES[kind].message}"
        if NOTICES[kind].refuses:
            raise ValueError(message)
        warn(message)
    return set(by_kind)
