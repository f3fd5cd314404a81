"""The `citewell` program, also as `python -m citewell`."""

import atexit
import gc

_WHILE_LOADING, _AFTERWARDS = 400_000, 50_000
"""New objects between collections. A short command ends before its first."""


def _after_loading(*_: object) -> None:
    gc.set_threshold(_AFTERWARDS)


def main() -> None:
    # By default a command spends a quarter of its time looking for garbage among its modules, in and on the way out.
    gc.set_threshold(_WHILE_LOADING)
    gc.callbacks.append(_after_loading)
    atexit.register(gc.freeze)
    from citewell.cli.main import main as command

    command()


if __name__ == "__main__":
    main()
