import shutil

import pytest
from programs import BUILD, SOURCE


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    """The package as its wheel lays it out. tests/builds tests the wheel itself."""
    root = tmp_path_factory.mktemp("site")
    shutil.copytree(SOURCE / "bindings/python/opscope", root / "opscope")
    for folder in ("bin", "lib"):
        (root / "opscope" / folder).symlink_to(BUILD / folder)
    return {"PYTHONPATH": str(root)}
