"""Runs the examples that need a model."""

import pytest
from doc_examples import (
    PAGES,
    ROOT,
    examples_in,
    failures_in_module,
    failures_in_page,
    modules_with_examples,
)

FENCE = "pycon neural"

pytestmark = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", list(modules_with_examples(model_based=True)))
def test_docstrings(name):
    assert failures_in_module(name) == 0


@pytest.mark.parametrize("page", [p for p in PAGES if examples_in(p, FENCE)], ids=lambda p: p.name)
def test_examples(page):
    assert failures_in_page(page, FENCE) == 0
