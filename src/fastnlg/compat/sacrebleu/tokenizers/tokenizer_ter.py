"""In place of `sacrebleu.tokenizers.tokenizer_ter`."""

from fastnlg.compat.originals import fall_through
from fastnlg.compat.sacrebleu.tokenizers.tokenizer_base import BaseTokenizer, _unstripped
from fastnlg.metrics.ter import TER


class TercomTokenizer(BaseTokenizer):
    """The tokeniser of TER. `fastnlg.TER` describes the options."""

    def __init__(
        self,
        normalized: bool = False,
        no_punct: bool = False,
        asian_support: bool = False,
        case_sensitive: bool = False,
    ) -> None:
        self._metric = TER(
            normalized=bool(normalized),
            no_punct=bool(no_punct),
            asian_support=bool(asian_support),
            case_sensitive=bool(case_sensitive),
        )
        self._words = self._metric._tokenizer()

    def signature(self) -> str:
        return "tercom"

    def __call__(self, sent: str) -> str:
        return _unstripped(self._words, sent)


__getattr__ = fall_through(__name__)
