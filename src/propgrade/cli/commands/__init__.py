"""One module a subcommand. Each imports its work inside `command`, to keep `--help` quick."""
