"""Start-up shared by the Hydra entry points."""

import re
import sys
from collections.abc import Callable


def quote_stages(arguments: list[str]) -> list[str]:
    """Hydra refuses an integer as the choice of a group, so `stage=1,2` becomes `stage="1","2"`."""
    return [
        re.sub(r"\d+", r'"\g<0>"', argument) if re.fullmatch(r"stage=[\d,]+", argument) else argument
        for argument in arguments
    ]


def launch(main: Callable[[], object]) -> None:
    """Run a `hydra.main` function on this process's command line."""
    sys.argv[1:] = quote_stages(sys.argv[1:])
    main()
