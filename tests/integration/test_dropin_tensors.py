"""The drop-ins on token ids that come from torch."""

import pytest
import torch
from nltk.translate import bleu_score, gleu_score, nist_score

from fastnlg.compat import nltk_translate as ours, strictness

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

REFERENCE, HYPOTHESIS = [5, 6, 7, 8, 9, 4], [5, 6, 7, 8, 9, 3]
PEERS = {
    "bleu": bleu_score.sentence_bleu,
    "gleu": gleu_score.sentence_gleu,
    "nist": nist_score.sentence_nist,
}


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize("kind", [torch.as_tensor, list, lambda ids: list(ids[:, None])])
def test_items_of_tensors_are_their_ids_unless_lenient(name, kind, monkeypatch):
    arguments = [kind(torch.tensor(REFERENCE))], kind(torch.tensor(HYPOTHESIS))
    assert getattr(ours, name)(*arguments) == pytest.approx(PEERS[name]([REFERENCE], HYPOTHESIS))
    monkeypatch.setattr(strictness, "_strict", False)
    assert getattr(ours, name)(*arguments) == PEERS[name](*arguments) == 0


def test_a_list_of_rows_is_no_text():
    rows = list(torch.tensor([REFERENCE, HYPOTHESIS]))
    with pytest.raises(ValueError, match="a flat list"):
        ours.bleu([rows], rows)
