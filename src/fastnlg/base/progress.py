"""Progress bars, which only the command line switches on, and only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

DELAY_SECONDS = 0.5  # Shorter work shows no bar.

_wanted = ContextVar("progress_wanted", default=False)


@contextmanager
def showing_progress() -> Iterator[None]:
    token = _wanted.set(sys.stderr.isatty())
    try:
        yield
    finally:
        _wanted.reset(token)


@contextmanager
def progress(
    label: str, total: int | None = None, unit: str = "segments"
) -> Iterator[Callable[[int], object] | None]:
    """Yield a function to call with the amount done so far, or None when nobody is watching."""
    if not _wanted.get():
        yield None
        return
    from tqdm import tqdm

    with tqdm(desc=label, total=total, unit=f" {unit}", delay=DELAY_SECONDS, leave=False) as bar:
        yield lambda done: bar.update(done - bar.n)
