"""The paper's baselines, each a `SurvivalModel`. `conf/baseline/` holds their search spaces."""

import os
import tempfile

# On import pycox creates its data folder, by default inside its own package. We load none of its data.
os.environ.setdefault("PYCOX_DATA_DIR", tempfile.gettempdir())


class Unavailable(RuntimeError):
    """A method cannot run on this machine; the message says why."""
