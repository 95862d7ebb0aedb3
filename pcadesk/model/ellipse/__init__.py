"""The state of the Ellipse tab."""

from pcadesk.model.ellipse.model import EllipsesModel

__all__ = ["EllipsesModel"]
