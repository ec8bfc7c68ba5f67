"""What metrics are fitted to or look things up in. None of it needs torch."""
