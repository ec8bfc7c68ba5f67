"""pyctcdecode's beam search with a language model, with and without the drop-in."""

import pytest
from kenlm_fixtures import FOLDER, arpa_of
from programs import run

DECODE = """
import multiprocessing, sys, tempfile
import kenlm, numpy, pyctcdecode

labels = ["", " ", *"adefhinorstuw"]
decoder = pyctcdecode.build_ctcdecoder(labels, sys.argv[1], alpha=0.8)
batch = []
for seed, text in enumerate(["the tide turns", "a wind of the north", "of a tide"]):
    logits = numpy.random.default_rng(seed).normal(size=(len(text), len(labels)))
    logits[range(len(text)), [labels.index(letter) for letter in text]] += 3
    batch.append(logits)
    print([(beam[0], *beam[2:]) for beam in decoder.decode_beams(logits, beam_width=20)])
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(decoder.decode_batch(pool, batch, beam_width=20))
with tempfile.TemporaryDirectory() as folder:
    decoder.save_to_dir(folder)
    print(type(decoder).load_from_dir(folder).decode(batch[0], beam_width=20))
print(kenlm.Model.__module__)
"""


@pytest.mark.parametrize("suffix", [".arpa", ".bin"])
def test_pyctcdecode_decodes_the_same(suffix, tmp_path):
    path = FOLDER / "trie-5-quantized-array.bin"
    if suffix == ".arpa":
        path = tmp_path / "lm.arpa"
        path.write_text(arpa_of("trie-5-quantized-array"), encoding="utf-8")
    expected, found = (
        run("-c", start + DECODE, path).splitlines()
        for start in ["", "import fastnlg.compat; fastnlg.compat.install()"]
    )
    assert (expected.pop(), found.pop()) == ("kenlm", "fastnlg.compat.kenlm")
    assert found == expected
    assert found[-1] == "the tide turns"
