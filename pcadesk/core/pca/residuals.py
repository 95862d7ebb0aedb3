"""What a decomposition leaves over, summed by sample and by pixel."""

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.pca.blocks import Blocks
from pcadesk.core.pca.result import PCA
from pcadesk.core.progress import Progress, subprogress


def residual_shares(data: Array, pca: PCA, progress: Progress) -> tuple[Array, Array]:
    """Return the share of all variance that `pca` misses in each sample (n,) and pixel (d,)."""
    blocks = Blocks(data, subprogress(progress, 0, 0.1))
    by_sample, by_pixel = np.zeros(blocks.n), np.zeros(blocks.d)
    length = blocks.block_length(at_least=512)
    buffer = np.empty(blocks.short * length, blocks.dtype)
    scores = pca.scores if blocks.unit == 1 else pca.scores / blocks.unit
    for span in blocks.spans(length, subprogress(progress, 0.1, 1)):
        samples, pixels = slice(None) if blocks.wide else span, blocks.pixels(span)
        block = blocks.read(span, buffer, pca.mean[pixels] / blocks.unit)
        block -= scores[samples] @ pca.components[:, pixels]
        block *= block
        by_sample[samples] += block.sum(axis=1)
        by_pixel[pixels] += block.sum(axis=0)
    total = (pca.norm / blocks.unit) ** 2 or 1.0
    return by_sample / total, by_pixel / total
