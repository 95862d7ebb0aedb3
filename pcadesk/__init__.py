"""PCA of images, and ellipses through points.

Each name is imported on first use, so that a command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pcadesk.core.ellipse import EllipseFit as EllipseFit
    from pcadesk.core.ellipse import fit_ellipse as fit_ellipse
    from pcadesk.core.errors import InputError as InputError
    from pcadesk.core.outlines import find_ellipse as find_ellipse
    from pcadesk.core.outlines import find_ellipses as find_ellipses
    from pcadesk.core.pca import PCA as PCA
    from pcadesk.core.pca import decompose as decompose
    from pcadesk.document.denoising import Denoised as Denoised
    from pcadesk.document.denoising import denoise as denoise
    from pcadesk.document.image_set import ImageSet as ImageSet
    from pcadesk.files.images import read_images as read_images
    from pcadesk.files.images import write_images as write_images
    from pcadesk.files.pcaz import compress as compress
    from pcadesk.files.pcaz import decompress as decompress
    from pcadesk.files.points import read_points as read_points

__version__ = "2.0.0"

_HOMES = {
    "Denoised": "document.denoising",
    "EllipseFit": "core.ellipse",
    "ImageSet": "document.image_set",
    "InputError": "core.errors",
    "PCA": "core.pca",
    "compress": "files.pcaz",
    "decompose": "core.pca",
    "decompress": "files.pcaz",
    "denoise": "document.denoising",
    "find_ellipse": "core.outlines",
    "find_ellipses": "core.outlines",
    "fit_ellipse": "core.ellipse",
    "read_images": "files.images",
    "read_points": "files.points",
    "write_images": "files.images",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pcadesk' has no attribute {name!r}")
    return getattr(import_module(f"pcadesk.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
