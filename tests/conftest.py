import signal

import pytest
from hypothesis import HealthCheck, settings

import fastnlg

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Slow to install and to run, so they run only when named: pytest tests/integration
collect_ignore = ["integration"]


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A scripted judge, with a cache of its own and none of the developer's keys."""
    from scripted_server import serving

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "FASTNLG_JUDGE_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with serving() as running:
        yield running


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """pip cannot install WordNet, so a test that stops for want of it is skipped."""
    report = yield
    missing = "WordNet is not installed"
    if report.failed and missing in report.longreprtext + report.capstdout and not _has_wordnet():
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 0, f"{missing}: apt-get install wordnet-base")
    return report


def _has_wordnet():
    try:
        return bool(fastnlg.WordNet()._files())
    except FileNotFoundError:
        return False
