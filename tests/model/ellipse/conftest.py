import pytest

from pcadesk.document.workspace import Workspace
from pcadesk.model.document import Document
from pcadesk.model.ellipse import EllipsesModel
from pcadesk.model.ellipse.gestures import Gestures
from pcadesk.model.ellipse.stage import Stage
from pcadesk.model.ellipse.tables import Tables
from pcadesk.model.notices import Notices
from pcadesk.model.worker import Worker
from pcadesk.model.writes import WriteQueue


@pytest.fixture
def document(qapp):
    return Document(Workspace())


@pytest.fixture
def model(document):
    notices = Notices(document)
    worker = Worker(notices, document)
    yield EllipsesModel(document, worker, WriteQueue(worker, tuple))
    worker.close()


@pytest.fixture
def stage(model):
    stage = Stage(model)
    stage.resize(800, 600, 1)
    return stage


@pytest.fixture
def gestures(stage):
    return Gestures(stage)


@pytest.fixture
def tables(model):
    return Tables(model)


@pytest.fixture
def posted(model):
    notices = []
    model.notices.posted.connect(notices.append)
    return notices
