"""Errors, checks of settings, optional packages, progress bars and signatures."""
