"""A reader for each format of table. base.py has what they share, and shards.py lists them."""
