"""In place of pycocoevalcap 1.2. docs/drop-in/pycocoevalcap.md lists the differences."""

from fastnlg.compat.originals import fall_through

__getattr__ = fall_through(__name__)
