"""In place of sacrebleu 2.6.0. docs/drop-in/sacrebleu.md lists the differences."""

from fastnlg.compat.originals import fall_through, original_spec
from fastnlg.compat.sacrebleu.compat import (
    corpus_bleu,
    corpus_chrf,
    corpus_ter,
    raw_corpus_bleu,
    sentence_bleu,
    sentence_chrf,
    sentence_ter,
)
from fastnlg.compat.sacrebleu.metrics import BLEU, CHRF, TER
from fastnlg.compat.sacrebleu.metrics.helpers import extract_char_ngrams, extract_word_ngrams
from fastnlg.compat.sacrebleu.utils import SACREBLEU_DIR, smart_open
from fastnlg.compat.sacrebleu.version import __version__

__all__ = [
    "BLEU",
    "CHRF",
    "SACREBLEU_DIR",
    "TER",
    "__version__",
    "corpus_bleu",
    "corpus_chrf",
    "corpus_ter",
    "extract_char_ngrams",
    "extract_word_ngrams",
    "raw_corpus_bleu",
    "sentence_bleu",
    "sentence_chrf",
    "sentence_ter",
    "smart_open",
]
if original_spec("sacrebleu") is not None:
    __all__ += [
        "DATASETS",
        "download_test_set",
        "get_available_testsets",
        "get_langpairs_for_testset",
        "get_reference_files",
        "get_source_file",
    ]

__getattr__ = fall_through(__name__)
