"""Ellipses, and the ways to fit one to points. A fit is one `FitMethod` in `FITS`."""

from pcadesk.core.ellipse.checks import FitWarning, WarningKind
from pcadesk.core.ellipse.closed_form import SPREADS, PcaDerivation, pca_derivation
from pcadesk.core.ellipse.fit import FITS, EllipseFit, FitMethod, fit_ellipse
from pcadesk.core.ellipse.geometric import Solution
from pcadesk.core.ellipse.geometry import PATTERNS, Ellipse, generate_points, outline_error

__all__ = [
    "FITS",
    "PATTERNS",
    "SPREADS",
    "Ellipse",
    "EllipseFit",
    "FitMethod",
    "FitWarning",
    "PcaDerivation",
    "Solution",
    "WarningKind",
    "fit_ellipse",
    "generate_points",
    "outline_error",
    "pca_derivation",
]
