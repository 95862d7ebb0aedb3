from pcadesk.document.ellipses import EllipsesState, PointSet
from pcadesk.document.workspace import Workspace
from pcadesk.model import document as module
from pcadesk.model.document import Document


def with_points(count):
    return Workspace(ellipses=EllipsesState((PointSet(coordinates=bytes(16 * count)),)))


def test_the_history_of_huge_point_sets_lets_its_oldest_steps_go(qapp, monkeypatch):
    monkeypatch.setattr(module, "UNDO_BYTES", 16 * 25_000)
    document = Document(Workspace())
    for count in range(10_000, 10_009):
        document.edit("Add", with_points(count))
    while document.history.undoText():
        document.history.undo()
    assert document.workspace == with_points(10_005)
