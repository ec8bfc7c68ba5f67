"""The layers of cpp/. import-linter checks those of the Python package."""

import re
from pathlib import Path

import pytest

CPP = Path(__file__).parent.parent / "cpp"
LAYERS = [
    *("runtime", "text", "match", "engine"),
    *("lm", "space", "counts", "lexicon", "vectors", "subwords", "semantic"),
    *("pool", "resample", "metrics", "bindings"),
]


@pytest.mark.parametrize("folder", sorted(path.name for path in CPP.iterdir() if path.is_dir()))
def test_a_layer_includes_only_those_above_it(folder):
    source = "\n".join(path.read_text("utf-8") for path in (CPP / folder).rglob("*.[ch]pp"))
    included = set(re.findall(r'^#include "(\w+)/', source, re.MULTILINE))
    assert included <= set(LAYERS[: LAYERS.index(folder) + 1])
    assert folder == "bindings" or not re.search(r"#include <(Python|pybind11)", source)
