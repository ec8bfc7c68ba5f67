"""In place of `sacrebleu.tokenizers.tokenizer_ko_mecab`."""

from fastnlg.compat.originals import fall_through
from fastnlg.compat.sacrebleu.tokenizers._mecab import Language, MecabTokenizer


class TokenizerKoMecab(MecabTokenizer):
    """Korean words. It needs `fastnlg[ko]`."""

    _language = Language("ko", "mecab_ko", "mecab_ko_dic", 811795, "KO")


__getattr__ = fall_through(__name__)
