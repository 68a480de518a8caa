"""The ``genesift`` program, also as ``python -m genesift``."""

import atexit
import gc


def start() -> None:
    """Run the command line in a process of its own.

    The libraries make half a million lasting objects. Searching those for garbage, again and again while they are
    imported and once more at the exit, would take a fifth of a short command's time.
    """
    gc.set_threshold(700_000)
    atexit.register(gc.freeze)
    from .cli import main
    from .cli._console import PROGRAM

    main(prog_name="genesift", obj=PROGRAM)


if __name__ == "__main__":
    start()
