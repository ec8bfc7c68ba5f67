"""What scores mean: significance, regressions, agreement with people, and reports."""
