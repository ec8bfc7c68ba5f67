"""Runs the examples in the docstrings, the README and the manual."""

import re

import pytest
from doc_examples import PAGES, ROOT, failures_in_module, failures_in_page, modules_with_examples

pytestmark = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", list(modules_with_examples(model_based=False)))
def test_docstrings(name):
    assert failures_in_module(name) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page):
    assert failures_in_page(page, "pycon") == 0
    for target in re.findall(r"\]\((?!http|#)([\w./-]+)[^)]*\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
