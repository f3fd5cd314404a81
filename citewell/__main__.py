"""The `citewell` program, also as `python -m citewell`."""

import atexit
import gc


def main() -> None:
    # By default a command spends a quarter of its time looking for garbage among its modules, in and on the way out.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from citewell.cli.main import main as command

    command()


if __name__ == "__main__":
    main()
