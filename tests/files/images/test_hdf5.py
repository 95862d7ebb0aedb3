import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pcadesk import InputError, read_images
from pcadesk.document.image_set import AxisPositions, PixelSize


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.h5"


@pytest.mark.parametrize("options", [{}, {"compression": "gzip", "chunks": (5, 2, 7)}])
def test_the_largest_array_is_the_default_and_another_can_be_chosen(path, noise, options):
    movie, dark = noise(5, 6, 7, dtype="u2"), noise(6, 7)
    with h5py.File(path, "w") as root:
        root.create_dataset("run/movie", data=movie.astype(">u2"), **options)
        root["run/movie"].attrs.update(_FillValue=[7], element_size_um=[1, 0.5, 0.25])
        root.update({"dark": dark, "times": np.arange(999), "words": np.full((30, 30), b"a")})
    images = read_images(path)
    assert_array_equal(images.pixels, movie, strict=True)
    assert (images.datasets, images.dataset) == (("run/movie", "dark"), "run/movie")
    assert (images.no_data, images.pixel_size) == (7, PixelSize(0.25, 0.5, "µm"))
    assert_array_equal(read_images(path, dataset="/dark").pixels, [dark])
    with pytest.raises(InputError, match=r'no array "times"; it offers "run/movie", "dark"'):
        read_images(path, dataset="times")


@pytest.mark.parametrize(
    ("stored", "shape"),
    [
        ((200, 16, 32), (200, 16, 32)),
        ((20, 16, 32), (20, 16, 32)),
        ((32, 64, 5), (5, 32, 64)),
        ((16, 16, 40), (40, 16, 16)),
        ((16, 32, 3), (1, 16, 32, 3)),
    ],
)
def test_unnamed_axes_go_by_their_lengths_and_can_be_chosen(path, noise, stored, shape):
    with h5py.File(path, "w") as root:
        root["a"] = noise(*stored)
    assert read_images(path).pixels.shape == shape
    assert read_images(path, "one image").pixels.shape == (1, *stored)


def test_labels_or_wavelengths_name_the_axes(path, noise):
    cube = noise(5, 6, 7)
    with h5py.File(path, "w") as root:
        root.update({"a": cube, "b": cube, "Wavelength": np.arange(7.0)})
        root["Wavelength"].attrs["units"] = "nm"
        for axis, label in zip(root["b"].dims, "ytx", strict=True):
            axis.label = label
    images = read_images(path, dataset="a")
    assert_array_equal(images.pixels, [cube])
    assert images.band_axis == AxisPositions(tuple(range(7)), "nm")
    assert_array_equal(read_images(path, dataset="b").pixels, cube.swapaxes(0, 1))


@pytest.mark.parametrize("options", [{}, {"compression": "gzip"}])
@pytest.mark.parametrize("shape", [(6, 7), (6, 7, 5), (6, 7, 3, 5)])
def test_matlab_stores_its_axes_in_reverse(tmp_path, noise, shape, options):
    array, path = noise(*shape, dtype="f8"), tmp_path / "a.mat"
    with h5py.File(path, "w", userblock_size=512) as root:
        root.create_dataset("Y", data=array.T, **options).attrs["MATLAB_class"] = np.bytes_(
            "double"
        )
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    assert_array_equal(
        read_images(path).pixels, np.moveaxis(array, -1, 0) if shape[2:] else [array]
    )


@pytest.mark.parametrize("is_spectrum", [True, False])
def test_hyperspy_names_and_scales_its_axes(path, noise, is_spectrum):
    data = noise(5, 6, 7)
    space = [("y", "nm", 3, is_spectrum), ("x", "nm", 2, is_spectrum)]
    axes = [*space, ("Energy", "eV", 8, False)] if is_spectrum else [("time", "s", 8, True), *space]
    with h5py.File(path, "w") as root:
        root["Experiments/a/data"] = data
        for number, (name, units, scale, navigate) in enumerate(axes):
            attributes = root.create_group(f"Experiments/a/axis-{number}").attrs
            attributes.update(name=name, units=units, scale=scale, offset=700, navigate=navigate)
    images = read_images(path)
    assert_array_equal(images.pixels, [data] if is_spectrum else data)
    assert images.pixel_size == PixelSize(2, 3, "nm")
    along = images.band_axis if is_spectrum else images.frame_axis
    assert (along.positions[:2], along.unit) == ((700, 708), "eV" if is_spectrum else "s")


def test_nothing_outside_the_file_is_followed(tmp_path, path, noise):
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other["a"] = noise(9, 9)
    (tmp_path / "other.bin").write_bytes(bytes(81))
    with h5py.File(path, "w") as root:
        root["link"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "a")
        root["soft"] = h5py.SoftLink("/link")
        root.create_dataset("stored", (9, 9), "u1", external=[(tmp_path / "other.bin", 0, 81)])
        layout = h5py.VirtualLayout((9, 9), "u1")
        layout[:] = h5py.VirtualSource(tmp_path / "other.h5", "a", (9, 9))
        root.create_virtual_dataset("virtual", layout)
    for name in (None, "link", "soft", "stored", "virtual"):
        with pytest.raises(InputError, match="links to other files are not followed"):
            read_images(path, dataset=name)
    with h5py.File(path, "a") as root:
        root["mask"] = noise(3, 3)
    images = read_images(path)
    assert images.notes == ("a.h5 links to data in other files, which was not read.",)
    assert (images.dataset, images.datasets) == ("mask", ())


def test_an_array_goes_by_all_its_names_and_its_like_are_noted(path, noise):
    frames = noise(2, 6, 7)
    with h5py.File(path, "w") as root:
        root.update({"a": frames[0], "b": frames[1], "soft": h5py.SoftLink("/b")})
        root["hard"] = root["b"]
    assert read_images(path).notes == ('a.h5 has 2 such arrays, and only "a" was read.',)
    for name in ("hard", "soft"):
        assert_array_equal(read_images(path, dataset=name).pixels, frames[1:])


def test_values_in_some_bits_of_their_bytes_are_converted(path, noise):
    values, kind = noise(6, 7, dtype="u2") >> 4, h5py.h5t.STD_U16LE.copy()
    kind.set_precision(12), kind.set_offset(4)
    with h5py.File(path, "w") as root:
        h5py.h5d.create(root.id, b"a", kind, h5py.h5s.create_simple(values.shape))
        root["a"][...] = values
    assert_array_equal(read_images(path).pixels, [values])


def test_the_scales_of_netcdf_name_the_axes(path, noise):
    with h5py.File(path, "w") as root:
        root["cube"] = cube = noise(5, 6, 7)
        for axis, name in enumerate(("band", "lat", "lon")):
            root.create_dataset(name, data=np.arange(cube.shape[axis])).make_scale()
            root["cube"].dims[axis].attach_scale(root[name])
    assert_array_equal(read_images(path).pixels, [np.moveaxis(cube, 0, -1)])


def test_velox_has_its_frames_last_and_its_text_is_no_image(path, noise):
    with h5py.File(path, "w") as root:
        root["Data/Image/0a/Data"] = frames = noise(6, 7, 3)
        root["Data/Image/0a/Metadata"] = noise(600, 3)
    assert_array_equal(read_images(path).pixels, np.moveaxis(frames, -1, 0))


def test_a_compression_that_we_lack_is_not_called_damage(path):
    with h5py.File(path, "w") as root:
        root.create_dataset("a", (9, 9), "u1", compression=32001, allow_unknown_filter=True)
    with pytest.raises(InputError, match=r"cannot decode .*compression 32001"):
        read_images(path)
