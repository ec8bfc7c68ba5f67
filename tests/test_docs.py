"""Runs the examples in the docstrings, the README and the manual."""

import doctest
import importlib.util
import pkgutil
import re
from pathlib import Path

import pytest

import fastnlg

ROOT = Path(__file__).parent.parent
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

pytestmark = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")


def modules_with_examples():
    found = pkgutil.walk_packages(fastnlg.__path__, "fastnlg.")
    for name in ["fastnlg", *(module.name for module in found)]:
        source = Path(importlib.util.find_spec(name).origin)
        if source.suffix == ".py" and b">>>" in source.read_bytes():
            yield name


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", list(modules_with_examples()))
def test_docstrings(name):
    assert doctest.testmod(importlib.import_module(name), optionflags=FLAGS).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page):
    text = page.read_text("utf-8")
    examples = "\n".join(re.findall(r"^```pycon\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    test = doctest.DocTestParser().get_doctest(examples, {"fastnlg": fastnlg}, page.name, None, 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(test).failed == 0
    for target in re.findall(r"\]\((?!http|#)([\w./-]+)[^)]*\)", text):
        assert (page.parent / target).exists(), target
