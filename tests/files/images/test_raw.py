"""ENVI and MRC as their own libraries write them, and stacks that stay on disk."""

import os

import h5py
import mrcfile
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from spectral.io import envi

from pcadesk import InputError, read_images, write_images
from pcadesk.document.image_set import AxisPositions, PixelSize, subset
from pcadesk.files import limits
from pcadesk.files.images import check_unchanged, is_mapped, list_image_files, looks_like_image
from tests.files.images.test_tiff import write_pages


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize("order", [0, 1])
def test_an_envi_cube_is_one_image_with_its_bands(tmp_path, noise, interleave, order):
    cube = noise(6, 7, 5, dtype="i2")
    stated = {"wavelength": [4, 5, 6, 7, 9], "wavelength units": "Nanometers"}
    stated |= {"bbl": [1, 0, 1, 1, 0], "data ignore value": -9999}
    stated["map info"] = ["UTM", 1, 1, 5e5, 4e6, 30, 20, 33, "North", "WGS-84", "units=Meters"]
    header, data = tmp_path / "a.hdr", tmp_path / "a.dat"
    envi.save_image(
        str(header), cube, interleave=interleave, byteorder=order, metadata=stated, ext=".dat"
    )
    for given in (header, data, tmp_path, [header, data]):
        images = read_images(given)
        assert_array_equal(images.pixels, [cube], strict=True)
        assert images.band_axis == AxisPositions((4, 5, 6, 7, 9), "nm", (1, 4))
        assert (images.no_data, images.pixel_size) == (-9999, PixelSize(30, 20, "m"))
        assert set(images.files) == {header, data}
    assert list_image_files([header], lambda share: None) == [header, data]
    assert looks_like_image(header) and looks_like_image(data)
    assert read_images(header, "channel").frame_axis == images.band_axis


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize(
    ("header", "data"), [("a.img.hdr", "a.img"), ("A.HDR", "A.RAW"), ("a.hdr", "a")]
)
def test_an_envi_header_may_be_as_people_save_it(tmp_path, encoding, header, data):
    text = "ENVI\r\nSamples = 2\r\nLines=1\r\nbands = 2\r\ndata type = 1\r\nheader offset = 3\r\n"
    text += "Interleave = BIP\r\nWavelength = {\r\n 1.5,\r\n 2.5,\r\n}\r\nwavelength units = µm\r\n"
    (tmp_path / header).write_bytes(text.encode(encoding))
    (tmp_path / data).write_bytes(b"\xff\xd8\xff\1\2\3\4")
    images = read_images(tmp_path / header)
    assert images.pixels.tolist() == [[[[1, 2], [3, 4]]]]
    assert images.band_axis == AxisPositions((1.5, 2.5), "µm")


def test_half_of_an_envi_pair_is_refused(tmp_path, noise):
    envi.save_image(str(tmp_path / "a.hdr"), noise(6, 7, 5), ext=".dat")
    os.truncate(tmp_path / "a.dat", 100)
    with pytest.raises(InputError, match=r"data of a.hdr is shorter than its header says"):
        read_images(tmp_path / "a.hdr")
    (tmp_path / "a.dat").rename(tmp_path / "points.dat")
    with pytest.raises(InputError, match="no data file is beside it"):
        read_images(tmp_path / "a.hdr")
    assert not looks_like_image(tmp_path / "points.dat")


@pytest.mark.parametrize("dtype", ["i1", "<i2", ">i2", "u2", "f2", ">f4"])
@pytest.mark.filterwarnings("ignore:Setting the dtype:DeprecationWarning")  # In mrcfile's writer.
def test_an_mrc_volume_has_its_values_and_voxel_size(tmp_path, noise, dtype):
    volume = noise(5, 6, 7, dtype=dtype[-2:]).astype(dtype)
    mrcfile.write(tmp_path / "a.rec", volume, voxel_size=(20, 30, 50))
    images = read_images(tmp_path / "a.rec")
    assert_array_equal(images.pixels, volume)
    assert (images.pixel_size, images.pixels.dtype.isnative) == (PixelSize(2, 3, "nm"), True)
    assert images.frame_axis == AxisPositions((0, 5, 10, 15, 20), "nm")


@pytest.mark.parametrize("voxel_size", [0, 1])
def test_an_uncalibrated_mrc_has_no_scale(tmp_path, noise, voxel_size):
    mrcfile.write(tmp_path / "a.mrc", noise(6, 7, dtype="i2"), voxel_size=voxel_size)
    assert read_images(tmp_path / "a.mrc").pixel_size is None


def save_hdf5(path, frames):
    with h5py.File(path, "w", userblock_size=512) as root:
        root["data"] = frames


STACKS = {
    "imagej.tif": lambda path, frames: tifffile.imwrite(
        path, frames, imagej=True, byteorder=">", metadata={"axes": "TYX"}
    ),
    "pages.tif": lambda path, frames: write_pages(path, frames, metadata=None),
    "a.npy": np.save,
    "fortran.npy": lambda path, frames: np.save(path, np.asfortranarray(frames)),
    "a.mrc": mrcfile.write,
    "a.h5": save_hdf5,
    "a.hdr": lambda path, frames: envi.save_image(
        str(path), np.moveaxis(frames, 0, -1), interleave="bil"
    ),
}


@pytest.mark.parametrize("name", STACKS)
def test_a_large_stack_is_mapped_and_a_change_is_noticed(tmp_path, noise, monkeypatch, name):
    frames = noise(9, 6, 7, dtype="u2")
    STACKS[name](tmp_path / name, frames)
    assert not is_mapped(read_images(tmp_path / name).pixels)
    monkeypatch.setattr(limits, "MAP_ABOVE_BYTES", 100)
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    monkeypatch.setattr("pcadesk.files.images.opening.SMALL_FILE_BYTES", 1)
    images = subset(
        read_images(tmp_path / name, "channel" if ".hdr" in name else None), range(1, 9)
    )
    assert is_mapped(images.pixels)
    for export in ("copy.tif", "copy.npy", "folder"):
        write_images(images, tmp_path / export)
        with monkeypatch.context() as patch:
            patch.setattr(limits, "MAX_BYTES", 10**6)
            assert_array_equal(
                read_images(
                    tmp_path / export,
                    images.axis if export == "copy.tif" and ".hdr" in name else None,
                ).pixels,
                frames[1:],
            )
    check_unchanged(images)
    with images.files[0].open("ab") as file:
        file.write(b"more")
    with pytest.raises(InputError, match="has changed since it was opened"):
        check_unchanged(images)


@pytest.mark.parametrize("name", ["a.npy", "a.mrc"])
def test_a_raw_stack_that_is_cut_short_gives_its_whole_frames(tmp_path, noise, name):
    frames, path = noise(9, 6, 7, dtype="u2"), tmp_path / name
    STACKS[name](path, frames)
    os.truncate(path, path.stat().st_size - 100)
    images = read_images(path)
    assert_array_equal(images.pixels, frames[:7])
    assert images.notes == (f"{name} holds 7 of the 9 frames that its header promises.",)


def test_envi_data_may_have_any_suffix_if_its_size_fits(tmp_path, noise):
    cube = noise(4, 5, 6)
    envi.save_image(str(tmp_path / "a.hdr"), cube, ext=".rfl")
    (tmp_path / "a.sta").write_bytes(bytes(9))
    for path in (tmp_path, tmp_path / "a.hdr", tmp_path / "a.rfl"):
        assert_array_equal(read_images(path).pixels, [cube])
    (tmp_path / "a.rfl").unlink()
    (tmp_path / "a.log").write_bytes(bytes(999))
    with pytest.raises(InputError, match="no data file beside it fits"):
        read_images(tmp_path / "a.hdr")
