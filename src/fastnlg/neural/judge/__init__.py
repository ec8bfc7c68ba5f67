"""LLM-Eval, with a model on a server or on this machine."""
