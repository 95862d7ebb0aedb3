import json
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcadesk import InputError
from pcadesk.document.images import ImagesState
from pcadesk.document.source import Source
from pcadesk.document.workspace import Workspace
from pcadesk.files import workspace as archive
from pcadesk.files.sources import checksum
from pcadesk.files.workspace import open_workspace, save_workspace
from tests.files.workspace.examples import EXAMPLES, MANY_PHOTOS, PICTURE

HERE = Path(__file__).parent
RELEASED = HERE / "version-1-pasted.pcadesk"


def rewritten(path, change, method=zipfile.ZIP_DEFLATED):
    """Write the released file again, after `change` has been at its manifest."""
    with zipfile.ZipFile(RELEASED) as old, zipfile.ZipFile(path, "w", method) as new:
        manifest = json.loads(old.read("manifest.json"))
        change(manifest)
        new.writestr("manifest.json", json.dumps(manifest))
        for name in set(old.namelist()) - {"manifest.json"}:
            new.writestr(name, old.read(name))
    return path


@pytest.mark.parametrize("workspace", [Workspace(), MANY_PHOTOS, *EXAMPLES.values()])
def test_what_is_saved_comes_back(workspace, tmp_path):
    save_workspace(workspace, tmp_path / "a.pcadesk")
    assert open_workspace(tmp_path / "a.pcadesk") == (workspace, ())


@pytest.mark.parametrize("name", EXAMPLES)
def test_version_1_opens_whole(name):
    assert open_workspace(HERE / f"version-1-{name}.pcadesk")[0] == EXAMPLES[name]


def test_version_2_opens_whole():
    assert open_workspace(HERE / "version-2-photos.pcadesk")[0] == MANY_PHOTOS


def test_points_are_read_as_the_manual_of_version_1_says(tmp_path):
    save_workspace(MANY_PHOTOS, tmp_path / "a.pcadesk")
    with zipfile.ZipFile(tmp_path / "a.pcadesk") as file:
        ellipses = json.loads(file.read("manifest.json"))["measuring"]["ellipses"]
        found = {each["name"]: file.read(each["coordinates"]) for each in ellipses}
    assert found == {each.name: each.coordinates for each in MANY_PHOTOS.ellipses.ellipses}


def test_a_workspace_that_was_zipped_again_opens(tmp_path):
    path = rewritten(tmp_path / "a.pcadesk", lambda _: None)
    assert open_workspace(path)[0] == EXAMPLES["pasted"]


class TestFindingTheImages:
    @pytest.fixture
    def project(self, tmp_path):
        (tmp_path / "project" / "images").mkdir(parents=True)
        for name in ("1.pgm", "2.pgm"):
            (tmp_path / "project" / "images" / name).write_bytes(PICTURE)
        paths = (tmp_path / "project" / "images",)
        workspace = Workspace(ImagesState(Source(paths, checksum=checksum(paths))))
        save_workspace(workspace, tmp_path / "project" / "w.pcadesk")
        return tmp_path / "project"

    def found(self, path):
        """Return the path that is found, and whether its images have changed."""
        source = open_workspace(path)[0].images.source
        return *source.paths, checksum(source.paths) not in (None, source.checksum)

    def test_after_the_folder_moved(self, project):
        moved = project.rename(project.with_name("elsewhere"))
        assert self.found(moved / "w.pcadesk") == (moved / "images", False)

    def test_a_copied_folder_uses_its_own_images(self, project):
        copy = shutil.copytree(project, project.with_name("copy"))
        assert self.found(copy / "w.pcadesk") == (copy / "images", False)

    def test_after_the_workspace_moved_next_to_other_images_of_that_name(self, project, tmp_path):
        (tmp_path / "images").mkdir()
        (tmp_path / "images" / "1.pgm").write_bytes(PICTURE)
        moved = (project / "w.pcadesk").rename(tmp_path / "w.pcadesk")
        assert self.found(moved) == (project / "images", False)

    def test_a_changed_pixel_is_noticed(self, project):
        (project / "images" / "2.pgm").write_bytes(PICTURE[:-1] + b"x")
        assert self.found(project / "w.pcadesk") == (project / "images", True)

    def test_notes_beside_the_images_are_no_change(self, project):
        (project / "images" / "notes.txt").write_text("hello")
        assert self.found(project / "w.pcadesk") == (project / "images", False)

    def test_missing_images_keep_their_path(self, project):
        shutil.rmtree(project / "images")
        assert self.found(project / "w.pcadesk") == (project / "images", False)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: m.update(version=3), "newer PCA Desk"),
        (lambda m: m.update(format="other"), "not a PCA Desk workspace"),
        (lambda m: m["study"]["recipe"]["crop"].pop("top"), "study/recipe/crop/top"),
        (lambda m: m["study"].update(k="3"), "study/k"),
        (lambda m: m["study"]["recipe"].update(layout="spiral"), "study/recipe/layout"),
        (lambda m: m["measuring"]["ellipses"][0].update(name="=1+1"), "measuring"),
        (lambda m: m["measuring"]["photo"]["ruler"].update(end=[0, 0]), "photos/1/scale"),
        (lambda m: m["measuring"]["photo"]["ruler"].update(length=1e308), "photos/1/scale"),
        (lambda m: m["measuring"]["photo"]["calibration"].update(x=1e308), "photos/1/calibration"),
        (lambda m: m["measuring"]["ellipses"][1].update(coverage=float("nan")), "1/coverage"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_place(change, cause, tmp_path):
    with pytest.raises(InputError, match=f"bad.pcadesk.*{cause}"):
        open_workspace(rewritten(tmp_path / "bad.pcadesk", change))


def test_contents_past_the_limit_are_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "huge.pcadesk", "w") as file:
        file.writestr("manifest.json", "{}")
        file.writestr("filler", "")
        file.getinfo("filler").file_size = 50 * 10**9
    with pytest.raises(InputError, match=r"50 GB, and the limit is 8 GB"):
        open_workspace(tmp_path / "huge.pcadesk")


def test_what_could_not_be_opened_is_not_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="limit"):
        save_workspace(EXAMPLES["pasted"], tmp_path / "a.pcadesk")
    assert not list(tmp_path.iterdir())


def test_a_method_that_could_unpack_without_bound_is_refused(tmp_path):
    with pytest.raises(InputError, match="damaged"):
        open_workspace(rewritten(tmp_path / "a.pcadesk", lambda _: None, zipfile.ZIP_BZIP2))


@settings(max_examples=300)
@given(st.data())
def test_damaged_bytes_give_the_workspace_or_one_sentence(tmp_path, data):
    content = bytearray(RELEASED.read_bytes())
    for _ in range(data.draw(st.integers(1, 3))):
        content[-data.draw(st.integers(1, len(content)))] = data.draw(st.integers(0, 255))
    (tmp_path / "a.pcadesk").write_bytes(content[: data.draw(st.none() | st.integers(0, 3000))])
    with suppress(InputError):
        assert open_workspace(tmp_path / "a.pcadesk")[0] == EXAMPLES["pasted"]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


any_json = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.just(10**400)
    | st.floats()
    | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)


@settings(max_examples=300)
@given(st.integers(0, 10**6), any_json)
def test_whatever_manifest_opens_can_be_saved_again(tmp_path, place, value):
    def change(manifest):
        found = list(places(manifest))
        holder, key = found[place % len(found)]
        holder[key] = value

    try:
        workspace = open_workspace(rewritten(tmp_path / "a.pcadesk", change))[0]
    except InputError:
        return
    save_workspace(workspace, tmp_path / "b.pcadesk")
    assert open_workspace(tmp_path / "b.pcadesk")[0] == workspace
