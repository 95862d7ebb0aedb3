"""The mean and the eigenimages on one labelled picture."""

import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from pcadesk.core import gallery
from pcadesk.core.analysis import Analysis
from pcadesk.core.display import Contrast
from pcadesk.core.progress import Progress, silent
from pcadesk.document.image_set import FIGURE_HISTORY, ImageSet
from pcadesk.files.images import write_images

MOST_EIGENIMAGES = 399
_SIDE, _GAP, _CAPTION = 240, 16, 32


def write_contact_sheet(
    path: Path, analysis: Analysis, k: int, contrast: Contrast, progress: Progress = silent
) -> None:
    count = 1 + min(k, MOST_EIGENIMAGES)
    cells = []
    for position in range(count):
        progress(position / count)
        colours = gallery.thumbnail(analysis, position, contrast, _SIDE)
        cells.append(Image.fromarray(colours if colours.shape[2] == 3 else colours[..., 0]))
    scale = _SIDE / max(cells[0].size)
    size = max(1, round(cells[0].width * scale)), max(1, round(cells[0].height * scale))
    width, height = max(size[0], 150) + _GAP, size[1] + _CAPTION + _GAP
    across = min(count, math.ceil(math.sqrt(1.5 * count * height / width)))
    sheet = Image.new("RGB", (across * width + _GAP, -(-count // across) * height + _GAP), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(20)
    for position, cell in enumerate(cells):
        middle = position % across * width + (width + _GAP) // 2
        top = position // across * height + _GAP
        framed = ImageOps.expand(cell.resize(size, Image.Resampling.NEAREST), 1, "silver")
        sheet.paste(framed, (middle - size[0] // 2, top))
        text = gallery.caption(analysis, position)
        pen.text((middle, top + size[1] + 6), text, "black", font, anchor="ma")
    write_images(ImageSet(np.asarray(sheet)[None], (path.name,), history=FIGURE_HISTORY), path)
