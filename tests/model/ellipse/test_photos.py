import csv
import io
import shutil
import zipfile

import numpy as np
import pytest
import roifile
import tifffile
from PIL import Image
from pytest import approx

from pcadesk.core.display import Contrast
from pcadesk.document.ellipses import EllipsesState, Photo, PointSet, Scale
from pcadesk.document.image_set import PixelSize
from pcadesk.document.source import Source
from pcadesk.document.workspace import Workspace
from pcadesk.files.workspace import open_workspace, save_workspace
from pcadesk.model.ellipse import photos
from tests.model.ellipse.given import discs, fit_of, open_photo, rest, results, ring

THREE = (30, 30, 14), (75, 50, 16), (125, 40, 12)


def drop(model, *paths):
    model.photos.open(Source(paths))
    rest(model)


def find(model, x, y):
    model.finder.find(np.array([x, y], float))
    rest(model)


def slices_for_imagej(model, folder):
    model.tables.export_outlines(folder / "RoiSet.zip")
    rest(model)
    return sorted(roi.position for roi in roifile.roiread(folder / "RoiSet.zip"))


def summary(model, folder):
    """Return n and the mean of the exported diameters."""
    model.tables.export_summary(folder / "summary.csv")
    rest(model)
    rows = csv.DictReader((folder / "summary.csv").read_text("utf-8-sig").splitlines())
    row = next(each for each in rows if each["measure"] == "equal_area_diameter")
    return int(row["n"]), float(row["mean"])


def reopen(model, path):
    save_workspace(model.document.workspace, path)
    model.document.reset(Workspace())
    model.document.reset(open_workspace(path)[0])
    rest(model)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    for seed in range(3):
        pixels = discs(*THREE[: seed + 1], size=(90 + seed, 160), seed=seed)
        Image.fromarray(pixels).save(tmp_path / "photos" / f"{seed}.png")
    return tmp_path / "photos"


@pytest.fixture
def stack(tmp_path):
    """A disc that moves and grows, beside one that does neither. It is missing from frame 4."""
    frames = [discs((30 + 3 * i, 40, 12 + i), (125, 40, 12), seed=i) for i in range(6)]
    frames[3] = discs((125, 40, 12))
    tifffile.imwrite(tmp_path / "stack.tif", np.array(frames), photometric="minisblack")
    return tmp_path / "stack.tif"


def test_oblong_pixels_are_fitted_in_real_units(model):
    open_photo(model, PixelSize(0.5, 2, "µm"))
    model.add_points(ring(a=80, b=20, centre=(200, 150)))
    (row,) = results(model)
    assert [float(row[key]) for key in "abxy"] == approx((40, 40, 100, 300))


@pytest.mark.parametrize("given", [{"pixel_aspect": 2.0}, {"pixel_size": PixelSize(3, 6, "µm")}])
def test_a_scale_set_by_hand_keeps_the_ratio_of_the_pixel_s_sides(model, given):
    open_photo(model, **given)
    model.photos.set_scale(Scale(5, "nm"))
    assert model.pixel_size == PixelSize(5, 10, "nm")


def test_the_silica_s_pixels_keep_their_published_ratio(model, shared_data):
    drop(model, shared_data / "objects" / "silica.tif")
    model.photos.set_scale(Scale(1, "nm"))
    assert model.pixel_size.y == approx(29.67 / 26.89, rel=1e-3)


@pytest.mark.parametrize("width", [1e-100, 1e100])
def test_extreme_scales_give_finite_results(model, width):
    open_photo(model)
    model.add_points(ring(a=50, b=30, centre=(200, 150), noise=0.5))
    model.photos.set_scale(Scale(width, "m"))
    (row,) = results(model)
    assert float(row["a"]) / width == approx(50, rel=0.02)
    assert 0 < float(row["area_se"]) / width**2 < 100


def test_each_photo_keeps_its_own_scale_and_ellipses(model, document):
    for name, scale in (("first.png", Scale(100, "nm")), ("second.png", Scale(0.5, "µm"))):
        open_photo(model, name=name)
        model.add_points(ring(a=50, b=30, centre=(200, 150)))
        model.photos.set_scale(scale)
    rows = results(model)
    assert [(row["photo"], row["unit"]) for row in rows] == [
        ("first.png", "nm"),
        ("second.png", "nm"),
    ]
    assert [float(row["a"]) for row in rows] == approx([5000, 25000])
    model.photos.step(-1)
    rest(model)
    assert (model.photos.picture.photo.name, model.current.name) == ("first.png", "Ellipse 1")
    model.photos.set_scale(Scale(2, "mm"), for_all=True)
    assert [float(row["a"]) for row in results(model)] == approx([100, 100])
    model.photos.remove()
    assert [row["photo"] for row in results(model)] == ["second.png"]
    document.history.undo()
    assert (model.photo.name, model.current.count) == ("first.png", 12)


def test_undo_and_redo_of_a_new_photo_each_show_a_photo(model, document):
    open_photo(model)
    model.add_points((5, 5))
    open_photo(model, name="other.png")
    for step, count in ((document.history.undo, 1), (document.history.redo, 0)):
        step()
        rest(model)
        assert model.photos.picture and model.current.count == count


def test_a_folder_is_only_named_until_a_photo_is_measured(model, folder, tmp_path):
    drop(model, folder)
    assert [each.name for each in model.state.photos] == ["0.png", "1.png", "2.png"]
    assert model.document.workspace.work == Workspace().work
    model.photos.step(1)
    rest(model)
    find(model, 75, 50)
    assert [each.encoded is not None for each in model.state.photos] == [False, True, False]
    before, pixels = results(model), model.photos.picture.pixels
    shutil.rmtree(folder)
    reopen(model, tmp_path / "a.pcadesk")
    assert results(model) == before
    assert np.array_equal(model.photos.picture.pixels, pixels)


def test_past_the_limit_on_copies_results_outlive_a_changed_file(
    model, folder, tmp_path, posted, monkeypatch
):
    monkeypatch.setattr(photos, "COPIED_BYTES", 0)
    drop(model, folder / "0.png")
    find(model, 30, 30)
    before = results(model)
    shutil.copy(folder / "1.png", folder / "0.png")
    reopen(model, tmp_path / "a.pcadesk")
    assert results(model) == before
    assert model.photos.picture is None and "0.png has changed" in posted[-1].sentence


def test_a_workspace_opens_on_a_photo_that_it_has(model, folder):
    both = Photo("Kept", 1, Source((folder / "0.png",))), Photo("Gone", 2)
    ellipses = PointSet("A", frame=1), PointSet("B", frame=2)
    model.document.reset(Workspace(ellipses=EllipsesState(ellipses, both)))
    rest(model)
    assert model.photo.name == "Kept"


def test_a_damaged_photo_is_refused_alone_and_reported_among_others(model, folder, posted):
    (folder / "0.png").write_bytes((folder / "0.png").read_bytes()[:200])
    drop(model, folder / "0.png")
    assert not model.state.photos and "0.png is damaged" in posted[0].sentence
    drop(model, folder)
    model.photos.step(1)
    rest(model)
    assert len(posted) == 2 and model.photos.picture.size == (160, 91)


@pytest.mark.parametrize("pasted", [False, True])
def test_a_stored_photo_holds_no_location(model, tmp_path, pasted):
    exif = Image.Exif()
    exif[0x013B], exif[0x8825] = "Some Body", {1: "N", 27: b"Our Town"}
    Image.fromarray(discs(THREE[0])).save(path := tmp_path / "a.jpg", exif=exif)
    model.photos.open(Source(pasted=path.read_bytes()) if pasted else Source((path,)))
    rest(model)
    model.add_points((1, 1))
    save_workspace(model.document.workspace, tmp_path / "a.pcadesk")
    assert b"Our Town" in path.read_bytes()
    with zipfile.ZipFile(tmp_path / "a.pcadesk") as archive:
        stored = archive.read("measuring/photos/0/encoded")
    assert b"Our Town" not in stored and b"Some Body" not in stored
    assert not Image.open(io.BytesIO(stored)).getexif()


def test_a_contrast_is_saved_and_holds_for_a_whole_stack(model, stack, tmp_path):
    drop(model, stack)
    model.photos.set_contrast(contrast := Contrast((10.0,), (90.0,)))
    reopen(model, tmp_path / "a.pcadesk")
    assert [each.contrast for each in model.state.photos] == [contrast] * 6


def test_a_table_of_pixels_can_be_put_on_the_photo(model):
    open_photo(model, PixelSize(0.1, 0.1, "mm"))
    model.add_ellipse("From ImageJ", ring(a=50, b=30))
    assert fit_of(model).a == approx(50)
    model.place_on_photo(True)
    assert float(results(model)[0]["a"]) == approx(5)


def test_a_workspace_opens_on_a_photo_s_last_ellipse_or_else_its_last(model, document):
    model.add_points((1, 1))
    model.add_ellipse("Second", ring())
    without_photo = model.state
    open_photo(model)
    model.add_points((5, 5))
    model.add_ellipse("Pasted", ring())
    for state, name in ((model.state, "Ellipse 2"), (without_photo, "Second")):
        model.choose("Ellipse 1")
        document.reset(Workspace(ellipses=state))
        assert model.current.name == name


def test_ellipses_on_a_photo_have_no_comparison(model):
    open_photo(model)
    assert model.current.methods == ("geometric",)
    model.set_spread("filled")
    model.set_spread("outline")
    assert model.current.methods == ("geometric",)


def test_a_click_finds_an_object_once_and_says_where_there_is_none(model):
    open_photo(model, pixels=discs(*THREE))
    said = []
    model.finder.reported.connect(said.append)
    for at in ((33, 28), (27, 31), (45, 78)):  # All before the first is done.
        model.finder.find(np.array(at, float))
    rest(model)
    (row,) = results(model)
    assert [float(row[key]) for key in "xyab"] == approx([30, 30, 14, 14], abs=0.2)
    assert 0 < float(row["a_se"]) < 0.1
    assert "no outline" in said[-1]


def test_find_all_is_one_step_and_adds_nothing_twice(model, document):
    open_photo(model, pixels=discs(*THREE, (155, 75, 13)))
    find(model, 75, 50)
    for _ in range(2):
        model.finder.find_all()
        rest(model)
    rows = sorted(results(model), key=lambda row: float(row["x"]))
    assert [float(row["a"]) for row in rows[:3]] == approx([14, 16, 12], abs=0.2)
    assert ["border" in row["warnings"] for row in rows] == [False, False, False, True]
    document.history.undo()
    assert len(model.state.ellipses) == 1


def test_a_cancelled_search_changes_nothing(model):
    open_photo(model, pixels=discs(*THREE))
    find(model, 75, 50)
    model.finder.find_all()
    model.worker.cancel(*model.worker.visible_jobs)
    rest(model)
    assert len(model.state.ellipses) == 1


def test_all_can_be_found_on_every_photo(model, folder):
    drop(model, folder)
    find(model, 30, 30)
    model.finder.find_all(on_every_photo=True)
    rest(model)
    assert [row["photo"][0] for row in results(model)] == list("011222")
    assert model.photo.name == "0.png"


def test_an_object_is_followed_both_ways_and_past_a_gap(model, stack, posted, tmp_path):
    drop(model, stack)
    model.photos.step(1)
    rest(model)
    find(model, 33, 40)
    for _ in range(2):
        model.finder.follow()
        rest(model)
    radii = sorted(float(row["equal_area_diameter"]) / 2 for row in results(model))
    assert radii == approx([12, 13, 14, 16, 17], abs=0.2)
    assert "not found on stack 4" in posted[-1].sentence
    assert slices_for_imagej(model, tmp_path) == [1, 2, 3, 5, 6]


def test_rough_points_snap_to_the_edge(model):
    open_photo(model, pixels=discs(*THREE))
    model.add_points(ring(10, 17, 17, centre=(75, 50), noise=0.7), gesture=object())
    assert fit_of(model).intervals["a"] / fit_of(model).std_errors["a"] > 3.18  # t, 3 d.f.
    model.finder.snap()
    assert fit_of(model).intervals["a"] / fit_of(model).std_errors["a"] < 3.18
    assert np.hypot(*(model.current.points - (75, 50)).T) == approx(16, abs=0.4)


def test_outlines_for_imagej_are_in_pixels(model, tmp_path):
    open_photo(model, PixelSize(0.5, 2, "µm"))
    model.add_points(ring(a=80, b=20, centre=(200, 150)))
    model.tables.export_outlines(tmp_path / "RoiSet.zip")
    rest(model)
    (roi,) = roifile.roiread(tmp_path / "RoiSet.zip")
    assert (roi.x1, roi.y1, roi.x2, roi.y2) == approx((120, 150, 280, 150), abs=1e-3)


@pytest.mark.parametrize("dtype", ["int8", "float64", ">u2"])
def test_the_copy_of_a_photo_of_any_type_is_shown_again(model, tmp_path, dtype):
    np.save(tmp_path / "a.npy", pixels := (discs(*THREE) // 2).astype(dtype))
    drop(model, tmp_path / "a.npy")
    model.add_points((1, 1))
    reopen(model, tmp_path / "a.pcadesk")
    assert np.array_equal(model.photos.picture.pixels, pixels)


def test_found_ellipses_take_the_name_and_the_fit_that_were_chosen(model):
    open_photo(model, pixels=discs(*THREE))
    model.rename("Bead 1")
    model.set_method("circle")
    find(model, 30, 30)
    model.finder.find_all()
    rest(model)
    found = [(row["name"], row["fit"]) for row in results(model)]
    assert found == [(f"Bead {number}", "circle") for number in (1, 2, 3)]


def test_an_roi_set_holds_only_the_photo_or_the_stack_in_view(model, folder, stack, tmp_path):
    drop(model, folder / "0.png")
    find(model, 30, 30)
    drop(model, stack)
    model.photos.step(1)
    rest(model)
    find(model, 125, 40)
    assert slices_for_imagej(model, tmp_path) == [2]
    model.choose("Ellipse 1")
    assert slices_for_imagej(model, tmp_path) == [0]


def test_the_summary_leaves_out_what_the_border_cuts_and_can_keep_to_one_photo(model, tmp_path):
    open_photo(model, pixels=discs((30, 30, 14), (75, 50, 16), (151, 40, 15)))
    find(model, 30, 30)
    model.finder.find_all()
    open_photo(model, pixels=discs((30, 30, 21)))
    find(model, 30, 30)
    assert len(results(model)) == 4 and model.tables.summarised()[1] == 1
    assert summary(model, tmp_path) == approx((3, 34), abs=0.2)
    model.tables.summarises_one_photo = True
    assert summary(model, tmp_path) == approx((1, 42), abs=0.2)
    model.choose("Ellipse 1")
    model.delete_doubtful()
    assert sorted(round(float(row["a"])) for row in results(model)) == [14, 16, 21]


def test_half_an_object_gets_a_circle_and_does_not_pass_that_on(model):
    open_photo(model, pixels=discs((75, 0, 16), (30, 50, 16), (125, 50, 16)))
    find(model, 75, 5)
    find(model, 30, 50)
    model.choose("Ellipse 1")
    model.finder.find_all()
    rest(model)
    assert [row["fit"] for row in results(model)] == ["circle", "geometric", "geometric"]
    assert [float(row["a"]) for row in results(model)] == approx([16] * 3, abs=0.3)
