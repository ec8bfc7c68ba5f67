"""In place of `sacrebleu.tokenizers.tokenizer_ko_mecab`."""

from fastnlg.compat.originals import fall_through
from fastnlg.compat.sacrebleu.tokenizers._mecab import MecabTokenizer


class TokenizerKoMecab(MecabTokenizer):
    """Korean words. It needs `fastnlg[ko]`."""

    _name, _dictionary = "ko-mecab", "KO"


__getattr__ = fall_through(__name__)
