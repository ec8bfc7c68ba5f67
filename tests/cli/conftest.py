import shlex

import pytest

from fastnlg.cli.main import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, checks its exit status, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        found = main(shlex.split(command))
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run
