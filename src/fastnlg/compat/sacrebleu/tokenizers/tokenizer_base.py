"""What sacrebleu's tokenisers share."""

from fastnlg.compat.originals import fall_through
from fastnlg.text.tokenizer import Tokenizer


class BaseTokenizer:
    """Turns a line into its tokens, with spaces between them."""

    def signature(self) -> str:
        raise NotImplementedError

    def __call__(self, line: str) -> str:
        raise NotImplementedError


def _unstripped(tokenizer: Tokenizer, line: str) -> str:
    """The native schemes strip a line's end, as the metrics do. A bare tokeniser does not, so a
    last word is lent to keep the white space in place."""
    return " ".join(tokenizer(f"{line} x")[:-1] if line[-1:].isspace() else tokenizer(line))


__getattr__ = fall_through(__name__)
