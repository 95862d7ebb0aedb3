import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from sklearn.decomposition import PCA

from pcadesk import read_images, write_images
from pcadesk.core.preprocessing import SCALINGS
from pcadesk.document.image_set import subset
from pcadesk.document.images import Crop, Recipe
from pcadesk.files.resources import SAMPLES
from tests.analyses import image_set, low_rank_stack, samples_of


def run_copied_python(model):
    names = {}
    exec(model.exports.python(), names)
    pca = model.pca.analysis.pca.leading(model.pca.k)
    assert names["eigenvalues"] == pytest.approx(pca.eigenvalues, rel=1e-5)
    assert np.allclose(names["components"], pca.components, atol=1e-4)
    assert np.allclose(names["scores"], pca.scores, atol=1e-4 * pca.singular_values[0])


@pytest.mark.parametrize("layout", ["rows", "tiles"])
@pytest.mark.parametrize("name", ["camera.png", "coffee.png"])
def test_copied_python_gives_the_numbers_of_a_photo(model, name, layout):
    model.open(SAMPLES / name)
    model.pca.crop(Crop(100, 90, 75, 61))
    model.pca.set_layout(layout)
    model.pca.set_centred(layout == "rows")
    model.settle()
    model.pca.set_k(4)
    run_copied_python(model)


def test_copied_python_follows_exclusions_nan_and_an_awkward_name(model, tmp_path):
    stack = np.random.default_rng(0).normal(size=(9, 5, 6))
    stack[2, 1, 1] = np.nan
    np.save(path := tmp_path / "it's '); raise SystemExit #.npy", stack)
    model.open(path)
    model.pca.set_excluded([4])
    model.settle()
    run_copied_python(model)


def test_alpha_and_the_profile_are_carried_into_the_export(model, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (20, 30, 4), np.uint8)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(pixels).save(tmp_path / "in.png", icc_profile=profile)
    model.open(tmp_path / "in.png")
    model.exports.shown_image(tmp_path / "out.png")
    model.settle()
    with Image.open(tmp_path / "out.png") as exported:
        assert np.array_equal(np.asarray(exported)[..., 3], pixels[..., 3])
        assert exported.info["icc_profile"] == profile


def test_the_stack_at_full_k_is_the_source_without_its_excluded_frames(model, tmp_path):
    stack = read_images(SAMPLES / "noisy-stack.tif")
    write_images(subset(stack, range(20)), tmp_path / "in.tif")
    model.open(tmp_path / "in.tif")
    model.pca.set_excluded([1])
    model.settle()
    model.pca.set_k(10**6)
    model.settle()
    model.exports.rebuilt_set(tmp_path / "out.tif")
    model.settle()
    expected = np.delete(tifffile.imread(SAMPLES / "noisy-stack.tif")[:20], 1, axis=0)
    assert np.array_equal(tifffile.imread(tmp_path / "out.tif"), expected)
    assert read_images(tmp_path / "out.tif").pixel_size.x == pytest.approx(0.8)


def test_a_write_that_fails_says_why(model, tmp_path):
    model.open(SAMPLES / "worked-example.tif")
    model.exports.scores(tmp_path / "nowhere" / "scores.csv")
    model.settle()
    assert "scores.csv: its folder does not exist" in model.said[-1].sentence


@pytest.mark.parametrize("scaling", list(SCALINGS))
def test_copied_python_follows_every_choice_for_a_cube(model, tmp_path, scaling):
    cube = np.moveaxis(low_rank_stack(12, 30, 40), 0, 2).astype(np.float32)
    cube[:6, :7] = cube[9, 9, 2] = np.nan
    write_images(image_set(cube[None]), tmp_path / "cube.tif")
    model.open(tmp_path / "cube.tif")
    model.pca.crop(Crop(2, 1, 35, 28))
    model.pca.set_excluded_bands([0, 5])
    model.pca.set_scaling(scaling)
    model.pca.set_switched_off([1])
    model.settle()
    model.pca.set_k(3)
    exec(model.exports.python(), names := {})
    rebuilt = np.delete(model.pca.analysis.rebuild(3)[0].reshape(-1, 12), [0, 5], axis=1)
    rebuilt = rebuilt[np.isfinite(rebuilt).any(axis=1)]
    assert np.nanmax(np.abs(names["rebuilt"] - rebuilt)) < 0.01
    assert np.allclose(names["scores"], model.pca.analysis.pca.scores[:, [0, 2]], atol=0.01)
    assert model.app.store.unsaved
    for _ in range(5):
        model.document.history.undo()
    assert model.pca.recipe == Recipe()


def test_the_exports_and_the_script_follow_a_projected_stack(model, tmp_path):
    stack = low_rank_stack().astype(np.float32)
    np.save(tmp_path / "own.npy", stack[:30])
    np.save(tmp_path / "other.npy", stack[30:])
    model.open(tmp_path / "own.npy")
    model.pca.set_k(2)
    model.view.project(tmp_path / "other.npy")
    model.settle()
    model.exports.rebuilt_set(tmp_path / "out.tif")
    model.exports.scores(tmp_path / "out.csv")
    model.settle()
    peer = PCA(2, svd_solver="full").fit(samples_of(stack[:30], "set"))
    scores = peer.transform(samples_of(stack[30:], "set"))
    rebuilt = tifffile.imread(tmp_path / "out.tif").reshape(10, -1)
    assert np.allclose(rebuilt, peer.inverse_transform(scores), atol=0.01)
    written = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    assert np.allclose(written, scores, atol=0.01)
    exec(model.exports.python(), names := {})
    assert np.allclose(names["projected_scores"], scores)
