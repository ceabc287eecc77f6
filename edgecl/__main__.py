"""`python -m edgecl`."""

from edgecl.cli.main import main

main()
