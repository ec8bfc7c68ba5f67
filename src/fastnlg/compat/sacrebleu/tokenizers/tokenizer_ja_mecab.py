"""In place of `sacrebleu.tokenizers.tokenizer_ja_mecab`."""

from fastnlg.compat.originals import fall_through
from fastnlg.compat.sacrebleu.tokenizers._mecab import MecabTokenizer


class TokenizerJaMecab(MecabTokenizer):
    """Japanese words. It needs `fastnlg[ja]`."""

    _name, _dictionary = "ja-mecab", "IPA"


__getattr__ = fall_through(__name__)
