"""Ellipses, and the ways to fit one to points. A fit is one `FitMethod` in `FITS`."""

from pcadesk.core.ellipse.checks import FitWarning, WarningKind
from pcadesk.core.ellipse.closed_form import PcaDerivation, pca_derivation
from pcadesk.core.ellipse.fit import FITS, EllipseFit, FitMethod, fit_ellipse, refit_ellipse
from pcadesk.core.ellipse.geometry import PATTERNS, Ellipse, generate_points, outline_error
from pcadesk.core.ellipse.solution import SPREADS, Solution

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
    "refit_ellipse",
]
