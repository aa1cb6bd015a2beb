import pytest
from trace_files import Bench, Export, kineto


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture(params=[kineto, Export], ids=["kineto", "nsys"])
def either(request):
    """Turns a timeline into a trace of each format in turn."""
    return request.param
