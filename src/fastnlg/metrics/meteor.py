"""NLTK's METEOR. The kernel is in cpp/metrics/meteor.cpp."""

from __future__ import annotations

from dataclasses import dataclass

from fastnlg import _native
from fastnlg.base.settings import check_number, checked
from fastnlg.core.registry import register
from fastnlg.core.token_metric import TokenMetric
from fastnlg.io.files import FilePath
from fastnlg.models.lexicon.wordnet import WordNet


@dataclass(frozen=True, kw_only=True)
class METEOR(TokenMetric):
    """Words matched exactly, by stem or as synonyms, less a penalty for their order, as NLTK.

    The score is P R / (alpha P + (1 - alpha) R) x (1 - gamma (chunks / matches) ^ beta), in lower
    case and against the best reference. A corpus gets the mean over its segments. The parts are
    "precision" and "recall". Captioning papers report another metric, METEOR15.

    Args:
        alpha: The weight of recall against precision.
        beta: The shape of the penalty.
        gamma: The largest penalty.
        use_stemmer: Match Porter stems, which are for English.
        use_synonyms: Match WordNet's synonyms, which are English too.
        wordnet: A WordNet, or the path of one. By default, NLTK's copy or the system's.

    >>> round(METEOR().sentence("The big ferries leave.", "the large ferry leaves ."), 3)
    0.75
    """

    alpha: float = checked(0.9, check_number, 0, 1)
    beta: float = checked(3.0, check_number, 0)
    gamma: float = checked(0.5, check_number, 0, 1)
    use_stemmer: bool = True
    use_synonyms: bool = True
    wordnet: WordNet | FilePath | None = None

    reward_ceiling = "reference"
    range = (0.0, 1.0)
    always_lowercase = True
    value_names = ("meteor", "precision", "recall")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "wordnet", WordNet.of(self.wordnet))

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "wordnet": self.wordnet if self.use_synonyms else None}

    def kernel(self) -> _native.Kernel:
        return self.token_kernel(
            "meteor",
            alpha=self.alpha,
            beta=self.beta,
            gamma=self.gamma,
            stem=self.use_stemmer,
            wordnet=WordNet.of(self.wordnet).native if self.use_synonyms else None,
        )


register("meteor", METEOR)
