"""The command line, the shell, and renderings for terminals and notebooks."""
