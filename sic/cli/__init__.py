"""The `sic` command. Libraries are imported only once they are needed, so help and refusals are quick."""

import gc
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from sic.cli.output import say
from sic.cli.parser import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with these arguments, by default the process's own, and return its exit status."""
    arguments = build_parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            with _rare_collections(last_act=argv is None):
                import_module(f"sic.cli.{arguments.command}").run(arguments)
    except BrokenPipeError:  # as after `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except MemoryError:
        problem = "There is not enough memory. Use fewer rows or columns."
    except ValueError as error:
        problem = str(error)
    else:
        return 0
    say(f"sic: error: {problem}")
    return 1


@contextmanager
def _rare_collections(last_act: bool) -> Iterator[None]:
    """Importing torch makes a million lasting objects, which the garbage collector would scan many times."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        if last_act:
            gc.freeze()  # spares the last scan, at exit
        gc.set_threshold(*thresholds)
