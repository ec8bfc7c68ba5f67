import ast
import subprocess
import sys
from pathlib import Path

import pytest

import fastnlg


def printed_by(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1].split()


def test_the_stub_exports_what_the_package_has():
    stub = ast.parse(Path(fastnlg.__file__).with_suffix(".pyi").read_text())
    assert sorted(name.asname for line in stub.body for name in line.names) == fastnlg.__all__
    assert all(hasattr(fastnlg, name) and name in dir(fastnlg) for name in fastnlg.__all__)
    with pytest.raises(AttributeError, match="no attribute 'blue'"):
        _ = fastnlg.blue


def test_scoring_a_file_imports_only_what_it_uses(tmp_path):
    (path := tmp_path / "text.txt").write_text("the ferry leaves at noon\n")
    arguments = ["score", str(path), "-r", str(path)]
    loaded = printed_by(
        f"import sys; from fastnlg.cli.main import main; main({arguments}); print(*sys.modules)"
    )
    assert "fastnlg.metrics.rouge" in loaded
    assert not {"numpy", "pyarrow", "fastnlg.analysis", "fastnlg.models"} & set(loaded)
    assert not {"fastnlg.io.table_files", "fastnlg.io.locks"} & set(loaded)


def test_every_metric_is_known_before_its_module_is_imported():
    code = """
import fastnlg, importlib, pkgutil
assert fastnlg.metric("distinct2").name == "distinct2"
names = fastnlg.metric_names()
for module in pkgutil.iter_modules(fastnlg.metrics.__path__, "fastnlg.metrics."):
    importlib.import_module(module.name)
print(names == fastnlg.metric_names())
"""
    assert printed_by(code) == ["True"]


def test_naming_a_neural_metric_loads_no_model():
    code = """
import fastnlg, pickle, sys
from fastnlg.cli.main import main
main(["metrics"])
pickle.loads(pickle.dumps([fastnlg.metric(name) for name in fastnlg.metric_names()]))
print(*sys.modules)
"""
    loaded = set(printed_by(code))
    assert "fastnlg.neural.metrics.bertscore" in loaded
    assert not {"torch", "transformers", "huggingface_hub"} & loaded
