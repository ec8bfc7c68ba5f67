"""NIST and GLEU equal NLTK on real text."""

import numpy as np
import pytest
from nltk.translate.gleu_score import corpus_gleu, sentence_gleu
from nltk.translate.nist_score import corpus_nist, sentence_nist

import fastnlg

pytestmark = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")


def test_every_translation_and_dialogue_system(real_data, step):
    tasks = [path.parent for path in sorted(real_data.glob("mt/*/*/ref.A.txt"))]
    tokenizer = fastnlg.Tokenizer("13a")
    metrics = (
        fastnlg.NIST(tokenize="13a", raw_references=True),
        fastnlg.GLEU(tokenize="13a", raw_references=True),
    )
    for task in [*tasks, real_data / "dstc6"]:
        streams = [fastnlg.read_lines(path)[::step] for path in sorted(task.glob("ref.*.txt"))]
        references = list(zip(*streams, strict=True))
        groups = list(map(tokenizer.batch, references))
        for system in sorted(task.glob("systems/*.txt")):
            hypotheses = fastnlg.read_lines(system)[::step]
            words = tokenizer.batch(hypotheses)
            nist, gleu = fastnlg.score(hypotheses, references, metrics).values()
            assert nist.score == pytest.approx(corpus_nist(groups, words), abs=1e-9), system
            assert gleu.score == corpus_gleu(groups, words), system
            np.testing.assert_array_equal(gleu.segments, list(map(sentence_gleu, groups, words)))

            # NLTK's sentence_nist counts that segment's references alone, and needs 5-grams.
            for index in range(0, len(words), 5):
                if len(words[index]) >= 5 and all(groups[index]):
                    alone = metrics[0].corpus([hypotheses[index]], [references[index]])
                    expected = sentence_nist(groups[index], words[index])
                    assert alone.score == pytest.approx(expected, abs=1e-9), system
