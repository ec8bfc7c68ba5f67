"""Meteor 1.5 against its jar, and the paraphrase tables that it reads."""

import gzip
import pickle
import random
from types import SimpleNamespace

import numpy as np
import pytest
from meteor_peers import as_rows, jar_scores, jar_statistics, needs_java
from strategies import AS_CITED, H, R, awkward_texts, word_segments

import fastnlg
from fastnlg import METEOR15, ParaphraseTable
from fastnlg.models.lexicon import paraphrases
from fastnlg.models.lexicon.base import read_members

pytestmark = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")

# From pycocoevalcap 1.2.
PINNED = [1.0, 0.16273919084672292, 0.12598425196850394, 0.27904338149003044, 0.30529943616391075]

# "an" and "c0" have one hash code in Java.
VOCABULARY = "the a of , . big large bigger car cars auto go went going goes travel an c0"
WORDS = VOCABULARY.split()
MARKS = [*"aBé1s''--,,..`’“–\v\xa0\x01  ", "Mr", "No", "pp"]
SUFFIXES = """s es ed ing ly edly ingly eed ies ied 's ational tional ization ation ator alism
ality ally fulness ously ousness iveness ivity bility bly logy fully lessly ently ency ancy ably
izer alize icate icity ical ful ness ative al ance ence er ic able ible ant ement ment ent ism ate
ity ous ive ize ion e l y"""


def random_segments(generator, count):
    def text(words):
        return " ".join(generator.choices(words, k=generator.choice([0, 1, 3, 5, 8, 12, 20])))

    pools = [generator.sample(WORDS, generator.choice([2, 5, len(WORDS)])) for _ in range(count)]
    return [(text(words), [text(words) for _ in range(generator.randint(1, 3))]) for words in pools]


def punctuated_segments(generator, count):
    texts = ["".join(generator.choices(MARKS, k=12)) for _ in range(count)]
    texts += [t.translate({10: 32, 13: 32, 0xD800: 32}) for t in awkward_texts(count // 4)]
    return [(text, [" ".join(text)]) for text in texts]


def inflected_segments(generator, count):
    [synsets] = read_members(paraphrases.installed_meteor() / "meteor-1.5.jar", ["english.synsets"])
    words = [word for word in synsets.decode().split("\n")[::2] if word.isalpha()]
    roots = [word[: generator.randint(1, 9)] for word in generator.sample(words, count)]
    ends = SUFFIXES.split()
    forms = [[root, *(root + end for end in generator.sample(ends, 7))] for root in roots]
    return [(" . ".join(some[:4]), [" . ".join(some[4:])]) for some in forms]


@pytest.fixture(scope="module")
def small_table(tmp_path_factory):
    """The jar takes long to read its own, and this one gives the search more to choose from."""
    generator = random.Random(0)
    phrases = [" ".join(generator.choices(WORDS, k=generator.randint(1, 3))) for _ in range(80)]
    entries = ["0.5\n{}\n{}\n".format(*generator.sample(phrases, 2)) for _ in range(150)]
    path = tmp_path_factory.mktemp("table") / "small.gz"
    path.write_bytes(gzip.compress("".join(entries).encode()))
    return path


@needs_java
def test_counts_and_scores_equal_the_jar(small_table):
    generator = random.Random(1)
    segments = [
        *random_segments(generator, 250),
        *punctuated_segments(generator, 1500),
        *inflected_segments(generator, 2000),
        *zip(*word_segments(12, lengths=[5, 63, 64, 65]), strict=True),
        *((text, [text]) for text in H),
        ("big cars", ["large car"]),
    ]
    hypotheses, references = zip(*segments, strict=True)
    statistics = jar_statistics(hypotheses, references, "-norm", "-a", small_table)
    result = METEOR15(paraphrases=small_table, tokenize="meteor", **AS_CITED).corpus(
        hypotheses, references
    )
    np.testing.assert_array_equal(result.rows, as_rows(statistics))
    scores = [*result.segments, result.score]
    np.testing.assert_allclose(scores, jar_scores(statistics), rtol=0, atol=1e-12)


@needs_java
def test_other_settings_equal_the_jar(small_table):
    hypotheses, references = zip(*random_segments(random.Random(2), 60), strict=True)
    hypotheses = [text.title().replace(" ,", ",") for text in hypotheses]
    options = ["-p", "0.5 1.4 0.3 0.6", "-w", "0.9 0.2 0.4 0.7"]
    statistics = jar_statistics(hypotheses, references, "-lower", "-a", small_table, *options)
    settings = {"alpha": 0.5, "beta": 1.4, "gamma": 0.3, "delta": 0.6}
    metric = METEOR15(
        tokenize="space",
        paraphrases=small_table,
        weights=[0.9, 0.2, 0.4, 0.7],
        **settings,
        **AS_CITED,
    )
    result = metric.corpus(hypotheses, references)
    scores = [*result.segments, result.score]
    np.testing.assert_allclose(scores, jar_scores(statistics, *options), rtol=0, atol=1e-12)


def test_the_installed_table_gives_pycocoevalcaps_scores():
    for metric in (METEOR15(), METEOR15(data=paraphrases.installed_meteor())):
        result = metric.corpus([*H, "The ferry is able to leave."], [*R, "The boat can depart."])
        assert [*result.segments, result.score] == pytest.approx(PINNED, abs=1e-12)
        assert len(pickle.dumps(metric)) < 500


def test_the_tokeniser():
    text = "Mr. Lee's U.S. ferry-boat (No. 4) isn’t well-to-do... It costs 1,000.50, a-b-c."
    expected = (
        "mr. lee 's us ferry boat ( no. 4 ) isn 't well to do ... it costs 1,000.50 , a b-c ."
    )
    assert fastnlg.Tokenizer("meteor")(text) == expected.split()


def test_one_word_repeated(small_table):
    metric = METEOR15(paraphrases=small_table, gamma=0)
    assert metric.sentence("ebb " * 100_000, "ebb") == pytest.approx(1 / (0.15e5 + 0.85))
    assert metric.sentence("ebb " * 1000, "ebb " * 500) == pytest.approx(1 / 1.15)
    with pytest.raises(ValueError, match="limit is 20,000 against 20,000"):
        metric.sentence("ebb " * 100_000, "ebb " * 100_000)


@pytest.mark.parametrize("option", [{"delta": 2}, {"weights": 1}, {"weights": [1, 1, 1, -1]}])
def test_bad_settings_are_refused(option):
    with pytest.raises(ValueError, match="; pass"):
        METEOR15(**option)


def test_missing_data_is_an_error_at_first_use(monkeypatch, tmp_path):
    monkeypatch.setattr(paraphrases, "PathFinder", SimpleNamespace(find_spec=lambda name: None))
    for metric in (fastnlg.metric("meteor1.5"), METEOR15(data=tmp_path)):
        with pytest.raises(FileNotFoundError, match=r"pip install 'fastnlg\[meteor\]'"):
            metric.sentence("ebb", "ebb")


@pytest.mark.parametrize(
    "text",
    [
        "0.5\nlow tide\nebb\n",
        "\ufeff5e-1\r\n low \t tide\r\nebb\r\n\r\n",
        "0.5 <p>low tide</p> <p>ebb</p>",
        "0.1 <p>x</p> <p> </p>\n0.5 0.2 <p> ebb </p><p>low tide</p>\n",
    ],
)
def test_tables_in_both_formats(tmp_path, text):
    (tmp_path / "table.txt").write_bytes(text.encode())
    metric = METEOR15(paraphrases=tmp_path / "table.txt")
    assert metric.sentence("low tide", "ebb") == pytest.approx(0.6)
    assert metric.sentence("ebb", "low tide") == pytest.approx(0.6)
    assert metric.sentence("tide low", "ebb") == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no entries"),
        ("0.5\nlow tide\n", "line 2: the last entry is cut short"),
        ("0.5\n\nebb\n", "line 2: expected a phrase"),
        ("0.5\nlow tide\nebb\nflood\n", "line 4: expected a probability"),
        ("0.5 low tide ebb\n", "line 1: expected a number alone"),
        ("0.5 <p>low tide</p> <p>ebb\n", "line 1: expected two phrases"),
        ("0.5\nebb\n" + "low " * 101, "line 3: a phrase has over 100 words"),
    ],
)
def test_a_damaged_table_is_named(tmp_path, text, cause):
    (tmp_path / "table.txt").write_text(text)
    with pytest.raises(fastnlg.FormatError, match=f"table.txt.*{cause}"):
        _ = ParaphraseTable(tmp_path / "table.txt").native
