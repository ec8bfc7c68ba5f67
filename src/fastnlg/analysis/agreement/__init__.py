"""Agreement with human ratings, and metrics that are fitted to them."""
