"""The table of token embeddings that SemanticMatch reads."""
