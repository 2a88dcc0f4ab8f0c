"""`python -m tracetui`."""

from tracetui.cli.main import main

main()
