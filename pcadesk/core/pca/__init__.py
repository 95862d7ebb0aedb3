"""Principal component analysis. The route is chosen from the data's shape, type and k.

`blocks` reads the samples, and `matrix` multiplies by them. `svd` finds all components, `lanczos`
the leading ones, and `solve` chooses between the two.
"""

from pcadesk.core.pca.blocks import residual_shares
from pcadesk.core.pca.result import PCA, as_count
from pcadesk.core.pca.solve import decompose, is_quick, singular_values
from pcadesk.core.pca.svd import eigenpairs

__all__ = [
    "PCA",
    "as_count",
    "decompose",
    "eigenpairs",
    "is_quick",
    "residual_shares",
    "singular_values",
]
