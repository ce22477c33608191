import pytest
import torch
from tabicl._model.tabicl import TabICL


@pytest.fixture(scope="session")
def tiny_tabicl(tmp_path_factory):
    """A random classifier checkpoint in TabICL's format."""
    config = {"embed_dim": 8, "col_num_inds": 4, "row_num_cls": 1, "zero_init": False}
    for stage in ("col", "row", "icl"):
        config |= {f"{stage}_num_blocks": 1, f"{stage}_nhead": 1}
    torch.manual_seed(0)
    path = tmp_path_factory.mktemp("tabicl") / "tiny.ckpt"
    torch.save({"config": config, "state_dict": TabICL(**config).state_dict()}, path)
    return str(path)
