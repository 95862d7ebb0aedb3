import numpy as np
import pytest
from PIL import Image
from sklearn.decomposition import PCA

from pcadesk import read_images
from pcadesk.core import choose_k
from pcadesk.document.images import Crop, Exclusion, ImagesState, Recipe
from pcadesk.document.source import Source
from pcadesk.files.resources import SAMPLES
from pcadesk.model.images import pca as pca_model
from tests.analyses import image_set, low_rank_stack
from tests.waiting import wait_until


def peer(pixels, k=None):
    return PCA(k, svd_solver="full").fit(pixels.reshape(len(pixels), -1).astype(float))


@pytest.fixture(scope="module")
def digits():
    return read_images(SAMPLES / "digits.tif").pixels


@pytest.fixture
def large(monkeypatch, tmp_path):
    """A photo of 130 components that is taken for too large to decompose at once."""
    monkeypatch.setattr(pca_model, "is_quick", lambda *_: False)
    Image.open(SAMPLES / "camera.png").resize((140, 131)).save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


def test_k_starts_where_95_percent_is_kept(model, digits):
    model.open(SAMPLES / "digits.tif")
    assert model.pca.k == peer(digits, 0.95).n_components_


def test_the_last_file_opened_wins(model):
    for name in ("faces.tif", "coffee.png", "worked-example.tif"):
        model.source.open(ImagesState(Source((SAMPLES / name,))))
    model.settle()
    assert model.pca.analysis.pixels.shape == (4, 2, 2)
    assert model.document.history.count() == 1


def test_an_unreadable_file_leaves_what_was_open(model, tmp_path):
    model.open(SAMPLES / "digits.tif")
    before = model.pca.analysis
    (tmp_path / "cut.png").write_bytes((SAMPLES / "coffee.png").read_bytes()[:5000])
    model.open(tmp_path / "cut.png")
    assert "cut.png" in model.said[-1].sentence
    assert model.pca.analysis is before


def test_a_crop_of_a_crop_and_exclusions_are_what_is_decomposed(model, digits):
    model.open(SAMPLES / "digits.tif")
    model.pca.crop(Crop(1, 2, 6, 6))
    model.pca.crop(Crop(1, 1, 4, 3))
    model.pca.set_excluded([0, 5])
    model.settle()
    expected = peer(np.delete(digits, [0, 5], axis=0)[:, 3:6, 2:6]).singular_values_
    assert model.pca.analysis.pca.singular_values == pytest.approx(expected)
    assert model.app.store.unsaved


def test_an_excluded_image_is_still_rebuilt_by_the_others(model, digits):
    model.open(SAMPLES / "digits.tif")
    model.pca.set_excluded([0])
    model.settle()
    others = peer(digits[1:], model.pca.k)
    expected = others.transform(digits[:1].reshape(1, -1).astype(float))
    assert model.view.all_scores[None, : model.pca.k] == pytest.approx(expected, abs=1e-2)


def test_two_images_must_stay(model):
    model.open(SAMPLES / "worked-example.tif")
    model.pca.set_excluded([0, 1, 2])
    assert not model.pca.recipe.excluded
    assert "two images" in model.said[-1].sentence


def test_the_rest_of_the_components_fill_in_without_the_picture_jumping(model, large):
    model.source.open(ImagesState(Source((large,))))
    wait_until(model.view.picture)
    first, k, picture = model.pca.analysis, model.pca.k, model.view.picture()
    model.settle()
    assert (first.count, model.pca.analysis.count, model.pca.k) == (50, 130, k)
    values = (each.at(*map(np.arange, each.size)) for each in (picture, model.view.picture()))
    assert np.abs(np.subtract(*values)).max() <= 1


def test_a_k_past_the_memory_budget_is_computed_when_asked_for(model, large, monkeypatch):
    monkeypatch.setattr(pca_model, "BUDGET", 1)
    model.open(large)
    assert model.pca.analysis.count == 50
    model.pca.set_k(120)
    assert not model.exports.ready
    model.settle()
    assert (model.pca.k_at_hand, model.exports.ready) == (120, True)


def test_only_the_first_maps_of_a_large_cube_are_held(model, monkeypatch):
    monkeypatch.setattr(pca_model, "MAPS_BUDGET", 50 * 96 * 144)
    model.open(SAMPLES / "painting.hdr")
    assert (model.pca.analysis.count, model.pca.analysis.max_rank) == (12, 40)
    model.pca.set_k(40)
    model.settle()
    assert model.pca.k_at_hand == 40


def test_the_sample_stack_tells_its_story(model):
    """CREDITS.md gives the truth: five cells, and three damaged frames."""
    model.open(SAMPLES / "noisy-stack.tif")
    assert sorted(model.diagnostics.outliers) == [57, 170, 243]
    model.pca.set_excluded(model.diagnostics.outliers)
    model.settle()
    model.pca.choose_k(choose_k.by_noise)
    model.settle()
    assert (model.pca.k, model.diagnostics.outliers) == (5, {})


def test_a_stranger_of_another_size_and_colour_is_matched_and_projected(model, digits, tmp_path):
    large = Image.fromarray(digits[7]).resize((16, 16), Image.Resampling.NEAREST).convert("RGB")
    large.save(tmp_path / "guest.png")
    model.open(SAMPLES / "digits.tif")
    model.view.project(tmp_path / "guest.png")
    model.settle()
    assert "guest.png was made grey and resized to 8 × 8" in model.said[-1].sentence
    guest = model.view.original.images.pixels.reshape(1, -1).astype(float)
    assert model.view.all_scores[None, : model.pca.k] == pytest.approx(
        peer(digits, model.pca.k).transform(guest), abs=1e-2
    )


def test_an_exclusion_follows_its_file_when_the_folder_changes(model, tmp_path):
    def add(*numbers):
        for number in numbers:
            Image.effect_noise((8, 8), 30).save(tmp_path / f"{number}.png")

    add(2, 4, 6, 8)
    model.open(tmp_path)
    model.pca.set_excluded([2])
    add(1)
    model.open(tmp_path)
    assert [model.pca.images.names[position] for position in model.pca.excluded] == ["6.png"]
    (tmp_path / "6.png").unlink()
    model.open(tmp_path)
    assert not model.pca.excluded


def test_a_chosen_k_outlasts_a_crop_even_if_it_was_the_starting_k(model):
    model.open(SAMPLES / "digits.tif")
    k = model.pca.k
    model.pca.choose_k(lambda analysis, progress: choose_k.by_variance(analysis, 0.95, progress))
    model.settle()
    model.pca.crop(Crop(0, 0, 8, 6))
    model.settle()
    assert model.pca.k == k


def test_an_exclusion_follows_its_frame_in_a_rewritten_stack_or_is_reported(model, tmp_path):
    stack, path = low_rank_stack(9), tmp_path / "stack.npy"
    np.save(path, stack)
    model.open(path)
    model.pca.set_excluded([2, 6])
    np.save(path, stack[::-1][1:])
    model.open(path)
    assert model.pca.excluded == {5, 1}
    np.save(path, np.delete(stack, 2, axis=0))
    model.open(path)
    assert model.pca.excluded == {5}
    assert "1 excluded image can no longer be found" in model.said[-1].sentence


def test_an_exclusion_of_version_1_has_only_its_position():
    recipe = Recipe(excluded=(Exclusion(2, "old name"),))
    assert list(recipe.locate_excluded(image_set(low_rank_stack(5)))) == [2]


def test_cancelling_more_components_leaves_the_document_and_can_be_taken_back(
    model, large, monkeypatch
):
    monkeypatch.setattr(pca_model, "BUDGET", 1)
    model.open(large)
    model.pca.set_k(120)
    workspace = model.document.workspace
    (job,) = model.worker.visible_jobs
    model.worker.cancel(job)
    model.settle()
    assert model.document.workspace is workspace
    assert (model.pca.k, model.exports.ready) == (50, True)
    model.pca.set_k(120)
    model.settle()
    assert model.pca.k_at_hand == 120
