"""In place of rouge-score 0.1.2. docs/drop-in/rouge-score.md lists the differences."""

from fastnlg.compat.originals import fall_through

__getattr__ = fall_through(__name__)
