"""Words as MeCab finds them."""

from functools import cache
from typing import Any, NamedTuple

from fastnlg.compat.sacrebleu.tokenizers.tokenizer_base import BaseTokenizer
from fastnlg.core.extras import import_extra


class Language(NamedTuple):
    """`code` also names the extra. `entries` tells the dictionary that published scores use."""

    code: str
    library: str
    dictionary: str
    entries: int
    label: str


@cache
def _tagger(language: Language) -> Any:
    library, dictionary = (
        import_extra(module, language.code, f"the {language.code}-mecab tokeniser")
        for module in (language.library, language.dictionary)
    )
    tagger = library.Tagger(f"{dictionary.MECAB_ARGS} -Owakati")
    loaded = tagger.dictionary_info()
    if loaded.size != language.entries or loaded.next is not None:
        raise RuntimeError(
            f"MeCab loaded {loaded.filename}, but scores are comparable only with the "
            f"{language.entries} entries of {language.dictionary} and no user dictionary; "
            f"run: pip install --force-reinstall 'fastnlg[{language.code}]'"
        )
    return tagger


class MecabTokenizer(BaseTokenizer):
    _language: Language

    def __init__(self) -> None:
        self.tagger = _tagger(self._language)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "tagger": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, tagger=_tagger(self._language))

    def signature(self) -> str:
        return f"{self._language.code}-mecab-{self.tagger.version()}-{self._language.label}"

    def __call__(self, line: str) -> str:
        return str(self.tagger.parse(line.strip())).strip()
