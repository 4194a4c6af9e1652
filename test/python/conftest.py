"""Runs each test on every backend, and those that ask for `library` with every array library."""

import pytest
from support import HAS_GPU, LIBRARIES

BACKENDS = ["host", "checked", "cuda"]
CHOICES = {"library": list(LIBRARIES), "tensors": ["torch_cpu", "torch_cuda"]}


def pytest_generate_tests(metafunc):
    for fixture in CHOICES.keys() & metafunc.fixturenames:
        pairs = [
            (backend, name)
            for name in CHOICES[fixture]
            for backend in (["cuda"] if LIBRARIES[name].is_on_gpu else BACKENDS)
        ]
        return metafunc.parametrize(("backend", fixture), pairs, indirect=True)
    return metafunc.parametrize("backend", BACKENDS, indirect=True)


@pytest.fixture(autouse=True)
def backend(request, monkeypatch):
    if request.param == "cuda" and not HAS_GPU:
        pytest.skip("no GPU answers")
    monkeypatch.setenv("SPRY_OPTIONS", f"backend={request.param}")
    return request.param


@pytest.fixture
def library(request):
    return LIBRARIES[request.param]()


@pytest.fixture
def tensors(request):
    return LIBRARIES[request.param]()
