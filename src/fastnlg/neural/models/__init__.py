"""Encoders, language models and classifiers, as metrics use them."""
