import importlib
import inspect
import json
import random
from types import SimpleNamespace

import numpy as np
import pytest
from meteor_peers import needs_java
from programs import ORIGINALS, run, with_drop_ins
from pycocoevalcap import eval as theirs
from pycocoevalcap.cider import cider_scorer
from pycocoevalcap.rouge.rouge import my_lcs
from pycocotools.coco import COCO
from strategies import H, R, awkward_texts, word_segments

from fastnlg import CIDErTable, InputWarning
from fastnlg.compat import strictness
from fastnlg.compat.pycocoevalcap import eval as ours
from fastnlg.compat.pycocoevalcap.cider.cider import CiderD
from fastnlg.compat.pycocoevalcap.rouge import rouge

quiet = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")
SCORERS = [ours.Bleu, ours.Cider, ours.Meteor, ours.Rouge]


def captions(count=60):
    """`gts` and `res` over few words and over all of Unicode, with their keys in other orders."""
    hypotheses, references = word_segments(count, lengths=[0, 1, 2, 3, 5, 9, 20, 63, 64, 65])
    texts = awkward_texts(2 * count)
    hypotheses += texts[:count]
    references += [[a[3:] + b, b] for a, b in zip(texts[:count], texts[count:], strict=True)]
    gts = {f"image{index}": group for index, group in enumerate(references)}
    return gts, dict(reversed([(key, [text]) for key, text in zip(gts, hypotheses, strict=True)]))


def assert_same(found, expected, **tolerance):
    for value, wanted in zip(found, expected, strict=True):
        assert type(value) is type(wanted)
        np.testing.assert_allclose(value, wanted, **tolerance or {"rtol": 0, "atol": 1e-11})


@quiet
@pytest.mark.parametrize(("n", "verbose"), [(4, 1), (1, 0), (4, 2)])
def test_bleu_and_what_it_prints(n, verbose, capsys):
    found = ours.Bleu(n).compute_score(*captions(), verbose)
    printed = capsys.readouterr().out
    assert_same(found, theirs.Bleu(n).compute_score(*captions(), verbose), rtol=1e-11)
    assert printed == capsys.readouterr().out


def test_bleu_above_order_four_on_which_the_original_fails():
    assert ours.Bleu(6).compute_score({0: [R[0]]}, {0: [H[0]]})[0] == pytest.approx([1] * 6)


@quiet
@pytest.mark.parametrize("options", [{}, {"sigma": 1.5}, {"n": 2}, {"n": 5}])
def test_cider(options, monkeypatch):
    # The original counts n-grams up to 4 whatever `n` is, which this mends.
    monkeypatch.setattr(cider_scorer.cook_refs, "__defaults__", (options.get("n", 4),))
    monkeypatch.setattr(cider_scorer.cook_test, "__defaults__", (options.get("n", 4),))
    found = ours.Cider(**options).compute_score(*captions())
    assert_same(found, theirs.Cider(**options).compute_score(*captions()))


@quiet
@pytest.mark.parametrize("beta", [1.2, 3])
def test_rouge(beta):
    gts, res = captions()
    own, peer = ours.Rouge(), theirs.Rouge()
    assert own.beta == peer.beta
    own.beta = peer.beta = beta
    expected = peer.compute_score(gts, res)
    assert_same(own.compute_score(gts, res), expected)
    assert [own.calc_score(res[key], gts[key]) for key in gts] == pytest.approx(expected[1])
    for key in list(gts)[::5]:
        texts = res[key][0][:80], gts[key][0].split()
        assert rouge.my_lcs(*texts) == my_lcs(*texts)
        assert rouge.my_lcs(texts[0].split(), texts[1]) == my_lcs(texts[0].split(), texts[1])


@pytest.fixture(scope="module")
def jar():
    return theirs.Meteor()


@quiet
@needs_java
def test_meteor(jar):
    def one_line(text):
        return " ".join(text.encode(errors="ignore").decode().splitlines())

    gts, res = ({k: list(map(one_line, v)) for k, v in side.items()} for side in captions())
    for index, text in enumerate([*H, "the fer|||ry ||| leaves |||| at noon", ""]):
        gts[index], res[index] = R, [text]
    assert_same(ours.Meteor().compute_score(gts, res), jar.compute_score(gts, res))


def test_meteor_takes_text_that_breaks_the_jars_protocol():
    assert ours.Meteor().compute_score({1: ["low ||| tide\n"]}, {1: ["low\ntide"]}) == (1.0, [1.0])


@needs_java
def test_the_tokeniser():
    generator = random.Random(0)
    pieces = [
        *R[0].split(),
        *["The", "n't", "'s", "3.5", "(", ")", ",", ".", "!", '"', "--", "é", "ΟΔΟΣ", "渡轮", "😀"],
        "\n",
        *"     ",
    ]
    annotations = {
        image: [{"caption": " ".join(generator.choices(pieces, k=9))} for _ in range(image % 4)]
        for image in range(300, 0, -1)
    }
    found, expected = (m.PTBTokenizer().tokenize(annotations) for m in (ours, theirs))
    assert list(found.items()) == list(expected.items())


@pytest.mark.parametrize("line_end", "\r\v\f\u2028\u2029")
def test_captions_stay_with_their_image(line_end):
    annotations = {1: [{"caption": f"Low{line_end}tide."}], 2: [{"caption": "A dog."}]}
    assert ours.PTBTokenizer().tokenize(annotations) == {1: ["low tide"], 2: ["a dog"]}


@pytest.fixture
def coco(tmp_path):
    references = [(image, f"{text}.") for image in range(3) for text in (R[image], R[image - 1])]
    annotations = [{"id": n, "image_id": i, "caption": c} for n, (i, c) in enumerate(references)]
    images = [{"id": image} for image in (2, 0, 1)]
    (tmp_path / "coco.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    coco = COCO(str(tmp_path / "coco.json"))
    return coco, coco.loadRes([{"image_id": i, "caption": c.title()} for i, c in enumerate(H)])


@needs_java
def test_the_whole_evaluation_and_what_it_prints(coco, jar, monkeypatch, capsys):
    # SPICE's parser is a large download, so both sides get another scorer in its place.
    monkeypatch.setattr("pycocoevalcap.spice.spice.Spice", theirs.Rouge)
    monkeypatch.setattr(theirs, "Spice", theirs.Rouge)
    monkeypatch.setattr(ours, "_SPICE_PARSER", "spice-1.0.jar")
    monkeypatch.setattr(theirs, "Meteor", lambda: jar)
    capsys.readouterr()
    own, peer = ours.COCOEvalCap(*coco), theirs.COCOEvalCap(*coco)
    own.evaluate()
    printed = capsys.readouterr().out
    peer.evaluate()
    assert printed == capsys.readouterr().out
    assert (vars(own).keys(), list(own.eval)) == (vars(peer).keys(), list(peer.eval))
    assert own.eval == pytest.approx(peer.eval)
    assert own.evalImgs == list(map(pytest.approx, peer.evalImgs))


def test_spice_is_left_out_with_a_warning_where_it_cannot_run(coco, monkeypatch):
    monkeypatch.setenv("PATH", "")
    evaluation = ours.COCOEvalCap(*coco)
    evaluation.params["image_id"] = [1, 2]
    with pytest.warns(InputWarning, match="SPICE is left out"):
        evaluation.evaluate()
    assert list(evaluation.eval)[3:] == ["Bleu_4", "METEOR", "ROUGE_L", "CIDEr"]
    assert list(evaluation.imgToEval) == [1, 2]


def test_images_without_a_result_are_named_with_the_cure(coco):
    results = SimpleNamespace(imgToAnns={**coco[1].imgToAnns, 1: []})
    with pytest.raises(ValueError, match=r"1 of 3 images have no result.*getImgIds"):
        ours.COCOEvalCap(coco[0], results).evaluate()


def test_cider_of_one_image_is_refused_unless_it_has_a_table(monkeypatch):
    with pytest.raises(ValueError, match=r"weight 0.*CIDErTable.fit"):
        ours.Cider().compute_score({0: [R[0]]}, {0: [H[0]]})
    assert ours.Cider().compute_score({0: [R[0]], 1: [R[1]]}, {0: ["x"], 1: ["y"]})[0] == 0
    monkeypatch.setattr(strictness, "_strict", False)
    with pytest.warns(InputWarning, match="weight 0"):
        assert ours.Cider().compute_score({0: [R[0]]}, {0: [H[0]]})[0] == 0
    fixed = ours.Cider(table=CIDErTable.fit(R))
    assert fixed.compute_score({0: [R[0]]}, {0: [H[0]]})[0] == pytest.approx(10)


def test_cider_d_scores_many_samples_of_an_image(tmp_path):
    samples = [(0, H[0]), (1, H[1]), (0, H[1]), (2, H[2])]
    gts = {image: [text] for image, text in enumerate(R)}
    res = [{"image_id": image, "caption": [text]} for image, text in samples]
    peer = cider_scorer.CiderScorer()
    for image, text in samples:
        peer += text, gts[image]
    expected = peer.compute_score()
    assert_same(CiderD().compute_score(gts, res), expected)
    CIDErTable.fit([gts[image] for image, _ in samples]).save(tmp_path / "table")
    _, scores = CiderD(df=tmp_path / "table").compute_score(gts, res[:2])
    assert scores == pytest.approx(expected[1][:2])
    with pytest.raises(FileNotFoundError, match=r"pass df=CIDErTable\.fit"):
        CiderD(df="coco-train-idxs")


@pytest.mark.parametrize("scorer", SCORERS)
@pytest.mark.parametrize(
    ("gts", "res", "error", "cause"),
    [
        ({1: R, 2: R}, {1: H[:1]}, ValueError, "res lacks the image 2"),
        ({1: H[:1]}, {1: R}, ValueError, "3 captions for the image 1"),
        ({1: R}, {1: H[0]}, TypeError, "bare string"),
        ({1: R[0]}, {1: H[:1]}, TypeError, "each character"),
        ({1: []}, {1: H[:1]}, ValueError, "no reference"),
        ({1: R}, {1: [None]}, ValueError, "is missing"),
        ({}, {}, ValueError, "no hypotheses"),
        ([R], [H], TypeError, "dictionaries"),
    ],
)
def test_bad_shapes(scorer, gts, res, error, cause):
    with pytest.raises(error, match=cause):
        scorer().compute_score(gts, res)


@quiet
def test_lenient_mode_gives_the_originals_number(monkeypatch):
    monkeypatch.setattr(strictness, "_strict", False)
    with pytest.warns(InputWarning, match="each character"):
        found = ours.Rouge().calc_score([H[1]], R[1])
    assert found == pytest.approx(theirs.Rouge().calc_score([H[1]], R[1]))


@pytest.mark.parametrize(
    "name",
    ["bleu.bleu", "cider.cider", "eval", "meteor.meteor", "rouge.rouge", "tokenizer.ptbtokenizer"],
)
def test_every_public_name_is_covered(name):
    def parameters(function):
        found = inspect.signature(function).parameters.values()
        return [(p.name, p.default) for p in found if p.kind is not p.KEYWORD_ONLY]

    def public(owner):
        return {key: value for key, value in vars(owner).items() if not key.startswith("_")}

    peer = importlib.import_module(f"pycocoevalcap.{name}")
    module = importlib.import_module(f"fastnlg.compat.pycocoevalcap.{name}")
    for key, value in public(peer).items():
        own = getattr(module, key)
        if getattr(value, "__module__", None) == peer.__name__:
            assert own.__module__ == module.__name__
            assert parameters(own) == parameters(value)
            for method, function in public(value).items():
                assert parameters(getattr(own, method)) == parameters(function)


PROGRAM = """
    from pycocoevalcap.eval import Bleu, Cider, Meteor, Rouge, COCOEvalCap
    from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
    import pycocoevalcap.bleu.bleu, pycocoevalcap.cider
    texts = PTBTokenizer().tokenize({1: [{"caption": "Low tide."}]})
    print(pycocoevalcap.bleu.bleu.Bleu is Bleu, Bleu.__module__, hasattr(pycocoevalcap.cider, "x"))
    print(Rouge().compute_score(texts, texts)[0])
    for statement in [
        "print(Meteor().compute_score(texts, texts)[0])",
        "from pycocoevalcap.eval import Spice; print(Spice.__module__)",
        "from pycocoevalcap.bleu.bleu_scorer import BleuScorer; print(BleuScorer.__module__)",
    ]:
        try:
            exec(statement)
        except (ImportError, FileNotFoundError) as error:
            print(error)
"""
FIRST_LINES = ["True fastnlg.compat.pycocoevalcap.bleu.bleu False", "1.0"]


def test_the_aliases_beside_the_original_find_its_data_and_its_other_modules():
    rest = ["1.0", "pycocoevalcap.spice.spice", "pycocoevalcap.bleu.bleu_scorer"]
    assert with_drop_ins(PROGRAM).splitlines() == FIRST_LINES + rest


def test_the_aliases_without_the_original():
    *first, meteor, spice, scorer = with_drop_ins(PROGRAM, hidden=ORIGINALS).splitlines()
    assert first == FIRST_LINES
    assert "pip install 'fastnlg[meteor]'" in meteor
    assert "Spice" in spice
    assert "pip install pycocoevalcap" in scorer


def test_the_original_is_reached_without_the_aliases_too():
    program = "from fastnlg.compat.pycocoevalcap.cider.cider import CiderScorer as S; print(S().n)"
    assert run("-c", program) == "4\n"
