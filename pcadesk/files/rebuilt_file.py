"""The rebuilt image as an ordinary image file, with k chosen to meet a target."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from pcadesk.core import choose_k
from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress, subprogress
from pcadesk.core.quality import psnr_between
from pcadesk.document.image_set import ImageSet
from pcadesk.document.images import Recipe, analyse
from pcadesk.files.images import decode_image, encode_image
from pcadesk.files.pcaz import Compressed

_LOSSY = (".jpg", ".jpeg")


def rebuilt_file(
    images: ImageSet,
    suffix: str,
    psnr: float | None,
    size: int | None,
    k: int | None,
    layout: str | None,
    progress: Progress,
) -> Compressed:
    """Return the image file of k components, the least k for a PSNR or the most for a size."""
    corner = replace(images, pixels=images.pixels[:, :1, :1], alpha=None)
    encode_image(corner, suffix)  # A format that cannot hold these is refused before the work.
    layout = layout or ("set" if len(images.pixels) > 1 else "rows")
    analysis = analyse(
        images, Recipe(layout), 50 if k is None else k, progress=subprogress(progress, 0, 0.3)
    )
    growing = subprogress(progress, 0.3, 0.9)

    @lru_cache(maxsize=2)
    def export(k: int) -> Compressed:
        rebuilt = replace(images, pixels=analysis.rebuild(k, dtype=images.pixels.dtype))
        data = encode_image(rebuilt, suffix)
        if suffix in _LOSSY:
            rebuilt = decode_image(data, f"image{suffix}")
            reached = psnr_between(images.pixels, rebuilt.pixels, analysis.peak)
        else:
            reached = analysis.psnr(k, dtype=images.pixels.dtype)
        return Compressed(data, reached, analysis.peak, k, layout, rebuilt)

    def first_k(holds: Callable[[Compressed], bool], least: int) -> int | None:
        """Return the least k from `least` on whose file this holds for, if there is one."""
        nonlocal analysis
        if holds(export(least)):
            return least
        while not holds(export(analysis.count)):
            least, analysis = analysis.count, analysis.grown(growing)
            if analysis.count == least:
                return None
        return bisect_left(range(analysis.count), True, lo=least, key=lambda k: holds(export(k)))

    if size is not None:
        too_large = first_k(lambda file: len(file.data) > size, 0)
        if too_large == 0:
            raise InputError(
                f"The smallest {suffix} file possible is {len(export(0).data):,} bytes, "
                f"which is more than {size:,}."
            )
        return export(analysis.count if too_large is None else too_large - 1)
    if psnr is None:
        return export(analysis.count)
    analysis, k = choose_k.by_psnr(analysis, psnr, growing, images.pixels.dtype)
    # A lossy format adds a loss of its own.
    if (k := first_k(lambda file: file.psnr >= psnr, k)) is None:
        raise InputError(
            f"The best PSNR possible in a {suffix} file is "
            f"{math.floor(export(analysis.count).psnr * 100) / 100:.2f} dB, below {psnr:g} dB."
        )
    return export(k)
