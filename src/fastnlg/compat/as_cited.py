"""The settings under which a native metric reads text exactly as the tool that it equals does."""

from typing import Any

# Each drop-in also names its original's tokeniser.
AS_CITED: dict[str, Any] = {"normalize": None, "raw_references": True}
