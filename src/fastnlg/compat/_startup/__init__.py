"""On the PYTHONPATH of child processes while the aliases are installed."""
