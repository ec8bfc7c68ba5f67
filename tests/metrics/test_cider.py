import random

import pytest
from pycocoevalcap.cider.cider import Cider
from strategies import AS_CITED, H, R, awkward_texts, word_segments

from fastnlg import CIDEr, CIDErTable


def assert_equals_pycocoevalcap(hypotheses, references, **options):
    mean, segments = Cider(**options).compute_score(
        dict(enumerate(references)), {index: [text] for index, text in enumerate(hypotheses)}
    )
    result = CIDEr(**options, tokenize="none", **AS_CITED).corpus(hypotheses, references)
    assert result.score == pytest.approx(mean, abs=1e-11)
    assert result.segments.tolist() == pytest.approx(segments.tolist(), abs=1e-11)
    assert mean > 0.01


@pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")
class TestAgainstPycocoevalcap:
    @pytest.mark.parametrize("sigma", [6.0, 50.0])
    def test_repetitive_text(self, sigma):
        assert_equals_pycocoevalcap(*word_segments(120), sigma=sigma)

    def test_all_of_unicode(self):
        texts = awkward_texts(200)
        references = [[text[2:], other] for text, other in zip(texts, texts[::-1], strict=True)]
        assert_equals_pycocoevalcap(texts, references)

    def test_long_documents(self):
        generator = random.Random(0)
        texts = [" ".join(map(str, generator.choices(range(50), k=10_000))) for _ in range(3)]
        assert_equals_pycocoevalcap(texts[:2], [texts[::2], texts[2:]])

    def test_very_common_words(self):
        texts = [f"a {index % 9 > 0} {index % 7}" for index in range(5000)]
        assert_equals_pycocoevalcap(texts, [[text] for text in texts[::-1]])


@pytest.mark.parametrize("copies", [1, 3])
def test_raw_references_without_weights_score_0(copies):
    assert CIDEr(raw_references=True).corpus(H[:1] * copies, R[:1] * copies).score == 0


def test_one_item_scores_with_a_fixed_table():
    assert CIDEr(table=CIDErTable.fit(R)).corpus(H[:1], R[:1]).score == pytest.approx(10)


def test_the_score_is_the_mean_of_the_orders():
    result = CIDEr(n=2).corpus(H, R)
    assert result.parts["order_1"].score == CIDEr(n=1).corpus(H, R).score
    assert result.score == pytest.approx(sum(part.score for part in result.parts.values()) / 2)
