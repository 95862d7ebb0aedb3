import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcadesk.core.wording import to_step, typed_number
from pcadesk.document.ellipses import Photo, Scale
from pcadesk.document.image_set import PixelSize
from pcadesk.gui.ellipse.wording import notes, readings, scale_text
from tests.model.ellipse.given import comparison_of, ring


@pytest.mark.parametrize(
    ("value", "step", "text"),
    [
        (27.3864, 0.01, "27.39"),
        (-1000000.1234, 0.003, "−1000000.123"),
        (-0.0001, 0.01, "0.00"),
        (1234.6, 20, "1235"),
        (5.0123e-9, 3e-12, "5.012e−09"),
        (5.0123e15, 3e12, "5.012e+15"),
        (1e-30, 1e-12, "0"),
    ],
)
def test_a_value_is_written_to_its_step(value, step, text):
    assert to_step(value, step) == text


@given(st.floats(-1e6, 1e6), st.floats(1, 9), st.integers(-40, 40))
def test_what_is_written_reads_back_to_within_the_step(value, step, power):
    value, step = value * 10.0**power, step * 10.0**power
    assert abs(typed_number(to_step(value, step)) - value) <= step


@pytest.mark.parametrize("text", ["", "1,500", "1,2,3", "inf", "nan", "five", "1e999"])
def test_what_is_not_plainly_a_number_is_refused(text):
    assert typed_number(text) is None


def test_a_far_centre_keeps_the_digits_that_matter(model):
    model.add_ellipse("Far", ring(centre=(1e6 + 0.25, 0)))
    assert readings(comparison_of(model).result("pca"))["x"].value == "1000000.250"


def test_a_needle_s_length_has_no_more_digits_than_its_error_deserves(model):
    points = ring(24, 1, 1, 0) + np.random.default_rng(0).normal(0, 0.02, (24, 2))
    model.add_ellipse("Needle", points * (1e5, 1))
    shown = readings(comparison_of(model).result("geometric"))
    assert "." not in str(shown["a"]) and float(shown["b"].value) == pytest.approx(1, abs=0.05)


def test_a_long_ellipse_keeps_its_angle_however_loose(model):
    gander = [(1, 7), (2, 6), (5, 8), (7, 7), (9, 5), (3, 7), (6, 2), (8, 4)]
    model.add_ellipse("Gander", gander)
    result = comparison_of(model).result("geometric")
    assert readings(result)["angle"].value == "20.6"  # Published: 0.3596 rad.
    assert "loosely" in notes(result)[0]


def test_a_near_circle_has_no_angle_and_says_why(model):
    model.add_ellipse("Round", ring(40, 5, 5, noise=0.1))
    result = comparison_of(model).result("geometric")
    assert "angle" not in readings(result)
    assert "angle means nothing" in notes(result)[0]


@pytest.mark.parametrize(
    ("calibration", "scale", "text"),
    [
        (None, None, "No scale: sizes are in px"),
        (PixelSize(0.5, 2, "µm"), None, "0.5 × 2 µm/px, from the file"),
        (None, Scale(0.1, "mm"), "0.1 mm/px, set by hand"),
    ],
)
def test_the_scale_says_where_it_came_from(calibration, scale, text):
    assert (
        scale_text(Photo("photo.png", 0, encoded=b"", calibration=calibration, scale=scale)) == text
    )


def test_rounding_is_not_written_as_an_error(model):
    model.add_ellipse("Exact", ring(24, 5, 3, 30))
    found = readings(comparison_of(model).results[0])
    assert {each.error for each in found.values()} == {"0", ""} and found["rms"].value == "0"
