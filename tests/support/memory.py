"""A cap on this process's memory, so that a test can tell a refusal from a huge allocation."""

import re
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def memory_cap(megabytes):
    """Beyond what is in use now, allocations fail with MemoryError, touched or not.

    Each thread reserves some 70 MB of addresses, so score with threads=1.
    """
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a limit on addresses")
    import resource

    used = 1024 * int(re.search(r"VmSize:\s+(\d+)", Path("/proc/self/status").read_text())[1])
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 10**6, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
