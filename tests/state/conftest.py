import pytest

from tests.state.driving import ManualDesk


@pytest.fixture
def new_desk():
    desks = []

    def make():
        desks.append(ManualDesk())
        return desks[-1]

    yield make
    for desk in desks:
        desk.scheduler.close()


@pytest.fixture
def desk(new_desk):
    return new_desk()
