"""Checks against a saved baseline."""
