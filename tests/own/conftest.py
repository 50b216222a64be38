import pytest

from tests import toy


@pytest.fixture
def tickets(nothing_shipped):
    return toy.tickets()
