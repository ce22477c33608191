"""`python -m sic.cli` is `sic`."""

import sys

from sic.cli import main

sys.exit(main())
