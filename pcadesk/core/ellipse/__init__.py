"""Ellipses, and five ways to fit one to points."""

from pcadesk.core.ellipse.fit import EllipseFit, fit_ellipse
from pcadesk.core.ellipse.generate import PATTERNS, generate_points
from pcadesk.core.ellipse.methods import METHODS, POINTS_NEEDED
from pcadesk.core.ellipse.principal import SPREADS, PcaDerivation, pca_derivation
from pcadesk.core.ellipse.shape import Ellipse, outline_error

__all__ = [
    "METHODS",
    "PATTERNS",
    "POINTS_NEEDED",
    "SPREADS",
    "Ellipse",
    "EllipseFit",
    "PcaDerivation",
    "fit_ellipse",
    "generate_points",
    "outline_error",
    "pca_derivation",
]
