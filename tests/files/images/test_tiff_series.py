"""Frames and channels are as the instrument meant them, however its files are split or cut."""

import json
import os
import struct

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from pcadesk import read_images
from pcadesk.document.image_set import PixelSize
from tests.files.images.test_tiff import write_pages

MOVIE = np.arange(6 * 2 * 4 * 5, dtype="u2").reshape(6, 2, 4, 5)
EXPECTED = np.moveaxis(MOVIE, 1, -1)
OME = '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" '


def write_ome(folder, file_of, promised=6, metadata_in=None):
    """Write MOVIE with each plane in the file that `file_of(t, c)` names."""
    files, planes = {}, ""
    for t, c in np.ndindex(6, 2):
        if name := file_of(t, c):
            pages = files.setdefault(name, [])
            planes += (
                f'<TiffData FirstT="{t}" FirstC="{c}" IFD="{len(pages)}" PlaneCount="1">'
                f'<UUID FileName="{name}">urn:uuid:{name}</UUID></TiffData>'
            )
            pages.append(MOVIE[t, c])
    image = (
        '<Image ID="Image:0"><Pixels DimensionOrder="XYCZT" Type="uint16" SizeX="5" SizeY="4" '
        f'SizeC="2" SizeZ="1" SizeT="{promised}" PhysicalSizeX="2" TimeIncrement="3">{planes}'
        "</Pixels></Image>"
    )
    if metadata_in and metadata_in not in files:
        (folder / metadata_in).write_text(f'{OME}UUID="urn:uuid:0">{image}</OME>')
    for name, pages in files.items():
        body = (
            image if metadata_in in (None, name) else f'<BinaryOnly MetadataFile="{metadata_in}"/>'
        )
        options = {"metadata": None, "photometric": "minisblack"}
        xml = f'{OME}UUID="urn:uuid:{name}">{body}</OME>'
        tifffile.imwrite(folder / name, np.array(pages), description=xml, **options)


SPLITS = {
    "time": lambda t, c: f"{9 - t // 3}.ome.tif",
    "channel": lambda t, c: f"{9 - c}.ome.tif",
    "within a frame": lambda t, c: f"{9 - (2 * t + c) // 5}.ome.tif",
    "plane": lambda t, c: f"{9 + t + 10 * c}.ome.tif",
}


@pytest.mark.parametrize("metadata_in", [None, "9.ome.tif", "run.companion.ome"])
@pytest.mark.parametrize("split", SPLITS)
def test_an_ome_stack_split_over_files_is_one_stack(tmp_path, split, metadata_in):
    write_ome(tmp_path, SPLITS[split], metadata_in=metadata_in)
    images = read_images(tmp_path)
    assert_array_equal(images.pixels, EXPECTED)
    assert (images.notes, images.pixel_size) == ((), PixelSize(2, 2, "µm"))
    assert images.frame_axis.positions == (0, 3, 6, 9, 12, 15)
    assert sorted(images.files) == sorted(tmp_path.glob("*.tif"))


@pytest.mark.parametrize(
    ("split", "expected", "words"),
    [
        ("time", EXPECTED[3:], "3 of the 6 frames"),
        ("channel", EXPECTED[..., 1], "1 of the 2 channels"),
        ("within a frame", EXPECTED[3:5], "2 of the 6 frames"),
    ],
)
def test_one_file_of_a_split_stack_gives_only_its_own_planes(tmp_path, split, expected, words):
    write_ome(tmp_path, SPLITS[split])
    images = read_images(tmp_path / "8.ome.tif")
    assert_array_equal(images.pixels, expected)
    assert images.notes == (f"8.ome.tif holds {words} that its header promises.",)


def test_the_files_of_incomplete_frames_are_not_read_again(tmp_path):
    write_ome(tmp_path, lambda t, c: (t < 4 or c == 0) and f"{t}_{c}.ome.tif")
    assert_array_equal(read_images(tmp_path).pixels, EXPECTED[:4])


def test_an_acquisition_that_stopped_within_a_frame_gives_its_whole_frames(tmp_path):
    write_ome(tmp_path, lambda t, c: (t, c) != (5, 1) and "a.ome.tif", promised=100)
    images = read_images(tmp_path / "a.ome.tif")
    assert_array_equal(images.pixels, EXPECTED[:5])
    assert images.notes == ("a.ome.tif holds 5 of the 100 frames that its header promises.",)


@pytest.mark.parametrize("options", [{"imagej": True}, {"imagej": True, "truncate": True}, {}])
def test_a_stack_that_is_cut_short_gives_its_whole_frames(tmp_path, options):
    path = tmp_path / "a.tif"
    place = tifffile.imwrite(path, MOVIE, metadata={"axes": "TCYX"}, returnoffset=True, **options)
    os.truncate(path, place[0] + MOVIE[:4].nbytes + 50)
    images = read_images(path)
    assert_array_equal(images.pixels, EXPECTED[:4])
    assert images.notes == ("a.tif holds 4 of the 6 frames that its header promises.",)


@pytest.mark.parametrize(("stated", "count", "notes"), [(200, 1, 1), (200, 3, 1), (2, 6, 0)])
def test_a_stale_imagej_header_yields_to_the_pages(tmp_path, stated, count, notes):
    options = {"description": f"ImageJ=1.50a\nimages={stated}\nslices={stated}", "metadata": None}
    images = read_images(write_pages(tmp_path / "a.tif", MOVIE[:count, 0], **options))
    assert_array_equal(images.pixels, MOVIE[:count, 0])
    assert len(images.notes) == notes


@pytest.mark.parametrize(
    ("options", "axes"),
    [
        ({"description": "state.acq.numberOfFrames=6\rstate.acq.numberOfChannelsSave=2"}, "TC"),
        ({"description": "scanimage.SI4.channelsSave = [1;3]\n"}, "TC"),
        ({"software": "SI.hChannels.channelSave = [1 2]\nSI.x.framesPerSlice = Inf"}, "TC"),
        (
            {
                "software": "SI.hChannels.channelSave = [1;2]\nSI.hFastZ.enable = true\n"
                "SI.hStackManager.numSlices = 3\nSI.hStackManager.framesPerSlice = 1"
            },
            "TZC",
        ),
    ],
)
def test_scanimage_interleaves_its_channels(tmp_path, options, axes):
    pages = MOVIE.reshape(12, 4, 5)
    images = read_images(write_pages(tmp_path / "a.tif", pages, metadata=None, **options))
    assert_array_equal(images.pixels, EXPECTED)
    assert "".join(images.hyperstack.sizes) == axes + "YX" and not images.notes


@pytest.mark.parametrize(
    "pattern", ["img_channel{c:03}_position000_time{t:09}_z000.tif", "img_{t:09}_Cy{c}_000.tif"]
)
def test_micro_managers_files_of_one_plane_keep_their_channels(tmp_path, pattern):
    for t, c in np.ndindex(6, 2):
        tifffile.imwrite(tmp_path / pattern.format(t=t, c=c), MOVIE[t, c])
    assert_array_equal(read_images(tmp_path).pixels, EXPECTED)
    for t in (0, 5):
        (tmp_path / pattern.format(t=t, c=1)).write_bytes(b"")
    images = read_images(tmp_path)
    assert_array_equal(images.pixels, EXPECTED[1:5])
    assert "4 of the 6 frames" in images.notes[0]


def test_micro_managers_index_serves_where_a_crash_left_no_description(tmp_path):
    order = [(t, c) for c in range(2) for t in range(6)]
    summary = json.dumps({"MicroManagerVersion": "2.0"}).encode()
    with (tmp_path / "a.tif").open("w+b") as file:
        with tifffile.TiffWriter(file) as writer:
            file.write(bytes(100))
            for place in order:
                writer.write(MOVIE[place], metadata=None, extratags=[(51123, "s", 0, '{"a": 1}')])
        file.seek(0)
        offsets = [page.offset for page in tifffile.TiffFile(file).pages]
        end = file.seek(0, os.SEEK_END)
        rows = [(c, 0, t, 0, offset) for (t, c), offset in zip(order, offsets, strict=True)]
        file.write(struct.pack("<II", 3453623, 12) + np.array(rows, "<u4").tobytes())
        file.seek(8)
        file.write(struct.pack("<8I", 54773648, end, 0, 0, 0, 0, 2355492, len(summary)) + summary)
    assert_array_equal(read_images(tmp_path / "a.tif").pixels, EXPECTED)


@pytest.mark.parametrize("shape", [(4, 5, 3), (2, 2)])
def test_an_unmarked_preview_beside_deeper_data_is_left_out(tmp_path, shape):
    pages = [np.zeros(shape, "u1"), *MOVIE[:, 0]]
    images = read_images(write_pages(tmp_path / "a.tif", pages, metadata=None))
    assert_array_equal(images.pixels, MOVIE[:, 0])
    assert images.notes == ("The 8-bit preview in a.tif was left out.",)


def test_an_ome_thumbnail_and_pyramid_are_left_out(tmp_path, noise):
    full = noise(32, 32)
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as writer:
        writer.write(full[:4, :4], metadata={"Name": "thumbnail", "PhysicalSizeX": 4})
        writer.write(full, subifds=1, metadata={"PhysicalSizeX": 0.5})
        writer.write(full[::2, ::2], subfiletype=1)
    images = read_images(tmp_path / "a.ome.tif")
    assert_array_equal(images.pixels, [full])
    assert images.pixel_size == PixelSize(0.5, 0.5, "µm")
