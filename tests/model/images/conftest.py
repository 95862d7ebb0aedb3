import pytest

from pcadesk.document.images import ImagesState
from pcadesk.document.source import Source
from pcadesk.model.app import AppModel
from tests.waiting import wait_until


class Bench:
    """The model of the Images tab, without a window."""

    def __init__(self):
        self.app = AppModel()
        self.said = []
        self.notices.posted.connect(self.said.append)

    def __getattr__(self, name):
        return getattr(self.app.images, name)

    def settle(self):
        wait_until(lambda: self.app.at_rest)

    def open(self, *paths):
        self.source.open(ImagesState(Source(paths)))
        self.settle()


@pytest.fixture
def model(qapp):
    bench = Bench()
    yield bench
    bench.app.close()
    bench.app.deleteLater()
