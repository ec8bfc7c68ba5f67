"""LLM-Eval: a language model rates each text, through a server or in this process."""
