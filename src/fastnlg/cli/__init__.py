"""The `fastnlg` command, one module a subcommand."""
