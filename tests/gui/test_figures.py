import base64
import io
from xml.etree import ElementTree

import pytest
from PIL import Image
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage
from shiboken6 import delete

from pcadesk.gui.chart import Chart, Series
from pcadesk.gui.chart_view import ChartView
from pcadesk.gui.figures import Figure

LABEL = '<b>"a" & b</b>'


@pytest.fixture
def figure(qapp):
    """A red picture of 800 × 600 pixels in the left half, and a label."""
    picture = QImage(800, 600, QImage.Format.Format_RGB32)
    picture.fill("red")

    def draw(painter, _):
        painter.drawImage(QRectF(0, 0, 200, 150), picture)
        painter.drawText(220, 100, LABEL)

    return Figure(400, 800, draw)


def test_a_png_is_wide_enough_for_a_slide_on_white_at_300_dpi(figure, tmp_path):
    figure.write(tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as image:
        assert image.size == (1600, 3200)
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert [image.getpixel((x, 10)) for x in (790, 810)] == [(255, 0, 0), (255, 255, 255)]


def test_an_svg_holds_the_whole_picture_and_its_text_as_text(figure, tmp_path):
    figure.write(tmp_path / "a.SVG")
    svg = ElementTree.parse(tmp_path / "a.SVG")
    link = svg.find(".//{*}image").get("{http://www.w3.org/1999/xlink}href")
    assert Image.open(io.BytesIO(base64.b64decode(link.split(",")[1]))).size == (800, 600)
    assert svg.find(".//{*}text").text == LABEL


def test_a_low_chart_gives_its_legends_room_to_the_data(qapp):
    view = ChartView("Chart")
    series = tuple(Series([0, 1], [0, i], name=f"person {i}") for i in range(10))
    view.resize(300, 130)
    view.show_chart(Chart("Title", series=series))
    view.show()
    qapp.processEvents()
    view.grab()
    height = view.centralWidget.vb.height()
    delete(view)
    assert height > 60


def test_a_pdf_is_one_page_of_the_figures_size(figure, tmp_path):
    figure.write(tmp_path / "a.pdf")
    assert b"/MediaBox [0 0 300.000000 600.000000]" in (tmp_path / "a.pdf").read_bytes()
