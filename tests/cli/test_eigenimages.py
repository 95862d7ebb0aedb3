import csv
import json

import numpy as np
import pytest
import tifffile
from PIL import Image
from sklearn.decomposition import PCA

from pcadesk import decompose, denoise, read_images, write_images
from pcadesk.cli import main
from pcadesk.files.resources import SAMPLES
from tests.analyses import image_set, low_rank_stack


@pytest.fixture
def run(capsys, tmp_path):
    def run(*words):
        assert main(["eigenimages", *map(str, words), "-o", str(tmp_path / "out"), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def table(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def test_the_worked_example_without_centring(run):
    result = run(SAMPLES / "worked-example.tif", "--no-center")
    assert result["eigenvalues"] == pytest.approx([23.208, 4.916, 1.798, 0.078], abs=1e-3)


def test_the_files_agree_with_scikit_learn(run, tmp_path):
    pixels = tifffile.imread(SAMPLES / "digits.tif")
    peer = PCA(5, svd_solver="full")
    scores = peer.fit_transform(pixels.reshape(-1, 64).astype(float))
    result, out = run(SAMPLES / "digits.tif", "-k", 5), tmp_path / "out"
    assert (result["images"], result["k"]) == (1797, 5)
    assert result["explained_variance_ratio"] == pytest.approx(peer.explained_variance_ratio_)
    eigenimages = tifffile.imread(out / "eigenimages.tif")
    assert (eigenimages.dtype, eigenimages.shape) == (np.float32, (5, 8, 8))
    assert np.allclose(eigenimages.reshape(5, -1), peer.components_, atol=1e-5)
    assert np.allclose(tifffile.imread(out / "mean.tif"), pixels.mean(axis=0))
    assert np.allclose(np.array(table(out / "scores.csv"))[1:, 1:].astype(float), scores, atol=1e-2)
    spectrum = np.array(table(out / "spectrum.csv")[1:], float)
    assert spectrum[:, 1] == pytest.approx(peer.singular_values_)
    assert read_images(out / "gallery.png").pixels.shape[2] > 300


def test_fifty_components_are_the_default_and_variance_can_ask_for_more(run, tmp_path):
    np.save(tmp_path / "in.npy", low_rank_stack(70))
    assert run(tmp_path / "in.npy")["k"] == 50
    shares = run(tmp_path / "in.npy", "--variance", "99.999%")["explained_variance_ratio"]
    assert len(shares) > 50
    assert sum(shares[:-1]) < 0.99999 <= sum(shares)


def test_denoising_finds_the_patterns_and_the_damaged_frames(run, tmp_path):
    random = np.random.default_rng(3)
    clean = 2000 + (random.normal(size=(150, 4)) @ random.normal(0, 40, (4, 1024)))
    stack = np.rint(clean + random.normal(0, 30, clean.shape)).astype(np.uint16).reshape(-1, 32, 32)
    source, rebuilt = tmp_path / "stack.tif", tmp_path / "rebuilt.tif"
    calibration = {"resolution": (4, 4), "metadata": {"unit": "um", "axes": "TYX"}}
    tifffile.imwrite(source, stack, imagej=True, **calibration)
    result = run(source, "--denoise", "--rebuilt", rebuilt)
    assert (result["k"], result["outliers"]) == (4, [])
    denoised = read_images(rebuilt)
    assert denoised.pixels.dtype == np.float32
    assert denoised.pixel_size.x == pytest.approx(0.25)
    assert np.std(denoised.pixels.reshape(clean.shape) - clean) < 30 / 4

    stack[16, 8:20] += 900
    tifffile.imwrite(source, stack)
    assert run(source, "--denoise")["outliers"] == [17]


@pytest.mark.parametrize("shape", [(7, 9, 11), (7, 9, 11, 3), (3, 5, 3), (4, 4, 4)])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_with_every_component_the_rebuilt_stack_is_the_source(run, tmp_path, shape, dtype):
    stack = np.random.default_rng(0).integers(0, 65536, shape).astype(dtype)
    tifffile.imwrite(tmp_path / "in.tif", stack, photometric="rgb" if shape[3:] else "minisblack")
    run(tmp_path / "in.tif", "-k", 99, "--rebuilt", tmp_path / "again.tif")
    assert np.array_equal(read_images(tmp_path / "again.tif").pixels, stack)


def test_a_folder_that_holds_the_results_gives_the_same_again(run, tmp_path):
    for number, name in enumerate(["=1+1", "b", "c"]):
        Image.fromarray(np.eye(3, dtype=np.uint8) * 9**number).save(tmp_path / f"{name}.png")
    assert run(tmp_path) == run(tmp_path)
    assert table(tmp_path / "out" / "scores.csv")[1][0] == "'=1+1.png"


def test_identical_images_have_no_components(run, tmp_path):
    np.save(tmp_path / "flat.npy", np.full((5, 6, 7), 3, np.uint8))
    assert run(tmp_path / "flat.npy")["k"] == 0


def test_the_source_is_never_replaced(capsys, tmp_path):
    source = tmp_path / "stack.tif"
    source.write_bytes(content := (SAMPLES / "worked-example.tif").read_bytes())
    assert main(["eigenimages", str(source), "-o", str(tmp_path), "--rebuilt", str(source)]) == 1
    assert "stack.tif" in capsys.readouterr().err
    assert source.read_bytes() == content


@pytest.mark.parametrize("words", [["-k", "0"], ["--variance", "95"], ["-k", "2", "--denoise"]])
def test_bad_usage_exits_with_two(words, tmp_path):
    with pytest.raises(SystemExit) as stop:
        main(["eigenimages", str(SAMPLES / "digits.tif"), "-o", str(tmp_path), *words])
    assert stop.value.code == 2


def test_the_faces_agree_with_lapack(run, shared_data):
    pixels = read_images(shared_data / "faces").pixels.reshape(400, -1).astype(float)
    pixels -= pixels.mean(axis=0)
    expected = np.linalg.eigvalsh(pixels @ pixels.T)[::-1][:50]
    assert run(shared_data / "faces")["eigenvalues"] == pytest.approx(expected)


def test_a_cube_gives_scikit_learns_maps_and_spectra(run, tmp_path):
    cube = read_images(SAMPLES / "painting.hdr").pixels[0]
    peer = PCA(5, svd_solver="full")
    scores = peer.fit_transform(cube[..., 2:].reshape(-1, 38).astype(float))
    result = run(SAMPLES / "painting.hdr", "-k", 5, "--exclude-bands", "1-2", "--switch-off", 2)
    kept, out = [0, 2, 3, 4], tmp_path / "out"
    assert result["explained_variance_ratio"] == pytest.approx(peer.explained_variance_ratio_[kept])
    maps = tifffile.imread(out / "eigenimages.tif")
    assert np.allclose(maps.reshape(4, -1).T, scores[:, kept], atol=0.01)
    header, first, _, *lines = table(out / "loadings.csv")
    assert header == ["Wavelength (nm)", "PC1", "PC3", "PC4", "PC5"]
    assert first == ["400.0", "", "", "", ""]
    assert np.allclose(np.array(lines, float)[:, 1:], peer.components_[kept].T, atol=1e-5)
    assert read_images(out / "false-colour.png").pixels.shape == (1, 96, 144, 3)


def test_a_crop_exclusions_and_a_missing_value_are_reported(run, tmp_path):
    stack = low_rank_stack().astype(np.float32)
    stack[4, 5, 6] = stack[0, 5, 6] = np.nan
    np.save(tmp_path / "in.npy", stack)
    words = "--crop", 1, 2, 10, 8, "--exclude", "1-3", "--rebuilt", tmp_path / "out.tif"
    result = run(tmp_path / "in.npy", "-k", 2, *words)
    errors = tifffile.imread(tmp_path / "out.tif") - stack[3:, 2:10, 1:11]
    assert (result["images"], result["missing"], np.isnan(errors).sum()) == (37, 1, 1)
    assert read_images(tmp_path / "out.tif").history[-1].endswith("1-2, without images 1-3.")
    assert result["rms_error"] == pytest.approx(np.sqrt(np.nanmean(errors**2)), rel=1e-5)


def test_the_depth_of_the_source_is_kept_on_request(run, tmp_path):
    run(SAMPLES / "digits.tif", "-k", 3, "--rebuilt", tmp_path / "a.tif", "--source-depth")
    assert tifffile.imread(tmp_path / "a.tif").dtype == np.uint8


@pytest.mark.parametrize("unit", [1e160, 1e-160])
@pytest.mark.parametrize("words", [[], ["--layout", "pixels", "--scaling", "standard"]])
def test_huge_and_tiny_values_give_the_same_shares(run, tmp_path, unit, words):
    results = []
    for factor in (1, unit):
        np.save(tmp_path / "in.npy", low_rank_stack() * factor)
        results.append(run(tmp_path / "in.npy", "-k", 2, *words, "--rebuilt", tmp_path / "a.npy"))
    for key in ("explained_variance_ratio", "psnr"):
        assert results[1][key] == pytest.approx(results[0][key])
    assert np.load(tmp_path / "a.npy").mean() / unit == pytest.approx(low_rank_stack().mean())


@pytest.mark.parametrize(
    "words",
    ["--layout pixels", "--exclude 2", "--exclude-bands 1", "--crop 500 0 20 20", "--crop 0 0 0 1"],
)
def test_a_choice_that_does_not_fit_the_image_gets_one_sentence(words, tmp_path, capsys):
    source = str(SAMPLES / "camera.png")
    assert main(["eigenimages", source, "-o", str(tmp_path / "out"), *words.split()]) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("unit", [1e-9, 1e-4, 0.01, 1, 37, 1e3, 1e9])
def test_scores_keep_their_digits_at_any_size(run, tmp_path, unit):
    stack = (low_rank_stack() * unit).astype(np.float32)
    np.save(tmp_path / "in.npy", stack)
    run(tmp_path / "in.npy", "-k", 5)
    written = np.array(table(tmp_path / "out" / "scores.csv"))[1:, 1:].astype(float)
    scores = decompose(stack, 5).scores
    assert np.allclose(written, scores, rtol=0, atol=1e-6 * np.abs(scores).max())


def test_the_error_of_a_projection_is_that_of_the_projected_images(run, tmp_path):
    stack = low_rank_stack().astype(np.float32)
    np.save(tmp_path / "own.npy", stack[:30])
    np.save(tmp_path / "other.npy", 2 * stack[30:])
    result = run(tmp_path / "own.npy", "-k", 2, "--project", tmp_path / "other.npy")
    peer = PCA(2, svd_solver="full").fit(stack[:30].reshape(30, -1))
    others = 2 * stack[30:].reshape(10, -1)
    errors = peer.inverse_transform(peer.transform(others)) - others
    assert result["rms_error"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-4)


@pytest.mark.parametrize("depth", [[], ["--source-depth"]])
def test_excluded_frames_take_no_part_in_denoising(run, tmp_path, depth):
    stack = low_rank_stack().astype(np.uint16)
    stack[7] = 60000
    np.save(tmp_path / "in.npy", stack)
    run(tmp_path / "in.npy", "--denoise", "--exclude", 8, "--rebuilt", tmp_path / "a.tif", *depth)
    expected = denoise(np.delete(stack, 7, axis=0)).pixels
    written = tifffile.imread(tmp_path / "a.tif")
    assert written.dtype == (np.uint16 if depth else np.float32)
    assert np.array_equal(written, np.rint(expected) if depth else expected)


def test_no_data_pixels_of_a_projected_cube_are_nan_in_its_maps(run, tmp_path):
    cube = np.moveaxis(low_rank_stack(8), 0, 2).astype(np.float32)
    write_images(image_set(cube[None]), tmp_path / "own.tif")
    expected = PCA(2).fit_transform(cube.reshape(-1, 8).astype(float)).reshape(12, 15, 2)
    cube[3:5] = expected[3:5] = np.nan
    write_images(image_set(cube[None]), tmp_path / "other.tif")
    run(tmp_path / "own.tif", "-k", 2, "--project", tmp_path / "other.tif")
    maps = np.moveaxis(tifffile.imread(tmp_path / "out" / "eigenimages.tif"), 0, 2)
    assert np.allclose(maps, expected, atol=0.01, equal_nan=True)


def test_a_small_signal_on_a_large_offset_is_not_flattened(run, tmp_path):
    np.save(tmp_path / "in.npy", stack := 1e9 + np.random.default_rng(0).random((6, 8, 9)))
    run(tmp_path / "in.npy", "--rebuilt", tmp_path / "a.npy")
    assert np.allclose(np.load(tmp_path / "a.npy"), stack, rtol=0, atol=1e-5)


def test_the_summary_names_the_components_that_are_off(capsys, tmp_path):
    words = [SAMPLES / "worked-example.tif", "-o", tmp_path, "-k", 3, "--switch-off", "2,9"]
    assert main(["eigenimages", *map(str, words)]) == 0
    assert "k = 3, without 2, keeps" in capsys.readouterr().out
