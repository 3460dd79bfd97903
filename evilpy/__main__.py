"""`python -m evilpy` is the `evilpy` command."""

from evilpy.ui.cli import main

main(prog_name="evilpy")
