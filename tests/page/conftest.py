import pytest
from pages import hostile_recording


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    return hostile_recording(tmp_path_factory.mktemp("hostile"))
