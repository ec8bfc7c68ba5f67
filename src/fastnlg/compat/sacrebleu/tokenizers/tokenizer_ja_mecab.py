"""In place of `sacrebleu.tokenizers.tokenizer_ja_mecab`."""

from fastnlg.compat.originals import fall_through
from fastnlg.compat.sacrebleu.tokenizers._mecab import Language, MecabTokenizer


class TokenizerJaMecab(MecabTokenizer):
    """Japanese words. It needs `fastnlg[ja]`."""

    _language = Language("ja", "MeCab", "ipadic", 392126, "IPA")


__getattr__ = fall_through(__name__)
