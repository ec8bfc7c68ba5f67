import pytest
from nltk.translate.gleu_score import corpus_gleu, sentence_gleu
from strategies import AS_CITED, word_segments

from fastnlg import GLEU

pytestmark = pytest.mark.filterwarnings("ignore:.*empty reference")


@pytest.mark.parametrize(("min_len", "max_len"), [(1, 4), (1, 1), (3, 6)])
def test_it_equals_nltk(min_len, max_len):
    hypotheses, references = word_segments(150, seed=max_len)
    result = GLEU(min_len=min_len, max_len=max_len, **AS_CITED).corpus(hypotheses, references)
    words = [text.split() for text in hypotheses]
    groups = [[text.split() for text in group] for group in references]
    assert result.score == corpus_gleu(groups, words, min_len, max_len)
    assert result.segments.tolist() == [
        sentence_gleu(group, text, min_len, max_len)
        for group, text in zip(groups, words, strict=True)
    ]


def test_the_shortest_order_cannot_exceed_the_longest():
    with pytest.raises(ValueError, match="min_len is 5; pass a number from 1 to 4"):
        GLEU(min_len=5)
