import pytest

from pcadesk.document.workspace import Workspace
from pcadesk.model.document import Document
from pcadesk.model.ellipse import EllipsesModel
from pcadesk.model.notices import Notices
from pcadesk.model.worker import Worker
from pcadesk.model.writes import WriteQueue


@pytest.fixture
def document(qapp):
    return Document(Workspace())


@pytest.fixture
def model(document):
    worker = Worker(Notices(document), document)
    model = EllipsesModel(document, worker, WriteQueue(worker, lambda: model.input_files))
    yield model
    worker.close()


@pytest.fixture
def posted(model):
    notices = []
    model.notices.posted.connect(notices.append)
    return notices
