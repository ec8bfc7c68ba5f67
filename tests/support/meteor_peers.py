"""NLTK's METEOR and the jar of Meteor 1.5, set up for the tests and the benchmarks."""

import shutil
import subprocess
import warnings
from contextlib import contextmanager

import nltk
import numpy as np
import pytest
from nltk.corpus.reader import WordNetCorpusReader

import fastnlg
from fastnlg.models.lexicon.paraphrases import installed_meteor

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="the peer needs Java")


class EnglishReader(WordNetCorpusReader):
    def map_wn(self, version="wordnet"):
        """Only other languages need this map, and it would be built from NLTK's download."""


@contextmanager
def nltk_wordnet(folder):
    """NLTK's reader on the copy of WordNet that fastnlg finds, by way of an empty `folder`."""
    files = fastnlg.WordNet()._files()
    if len(files) == 1:
        shutil.unpack_archive(files[0], folder)
    else:
        shutil.copytree(files[0].parent, folder / "wordnet")
    # Debian leaves out this list of topics, which METEOR does not use.
    (folder / "wordnet/lexnames").write_text("".join(f"{n} topic{n} 0\n" for n in range(45)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nltk.data, "path", [*nltk.data.path, str(folder)])
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The multilingual")
            reader = EnglishReader(str(folder / "wordnet"), None)
        yield reader


def ask_jar(lines, *options):
    command = ["java", "-jar", "-Xmx2G", "meteor-1.5.jar", "-", "-", "-stdio", "-l", "en", *options]
    text = "".join(f"{line} \n" for line in lines)
    answer = subprocess.run(
        command, input=text.encode(), cwd=installed_meteor(), stdout=subprocess.PIPE, check=True
    )
    return answer.stdout.decode().splitlines()


def jar_statistics(hypotheses, references, *options):
    """One line of counts per segment. No text may hold a line end or "|||"."""
    segments = zip(hypotheses, references, strict=True)
    return ask_jar([" ||| ".join(["SCORE", *group, text]) for text, group in segments], *options)


def jar_scores(statistics, *options):
    """The segments' scores and then the corpus's."""
    no_data = ["-m", "exact exact exact exact", "-w", "1 0.6 0.8 0.6"]
    return list(map(float, ask_jar([" ||| ".join(["EVAL", *statistics])], *no_data, *options)))


def as_rows(statistics):
    """The jar drops the one chunk of a full match as it sums rows, and fastnlg as it makes them."""
    counts = np.loadtxt(statistics, ndmin=2).astype(int)
    counts[(counts[:, :2] == counts[:, 21:]).all(axis=1) & (counts[:, 20] == 1), 20] = 0
    return counts[:, :21]
