"""WordNet, paraphrase tables and word lists."""
