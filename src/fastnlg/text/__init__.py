"""Columns of text as users pass them, their tokenisers, and the tests on input."""
