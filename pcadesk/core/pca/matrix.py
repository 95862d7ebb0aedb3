"""The centred data matrix A, which is never formed: only its products are."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pcadesk.core.arrays import Array
from pcadesk.core.parallel import for_each
from pcadesk.core.pca import integer_gram
from pcadesk.core.pca.blocks import ALL, Blocks
from pcadesk.core.progress import Progress, subprogress

EPSILON = float(np.finfo(np.float64).eps)
INTEGER_ZERO = 1e-6  # Below this share of σ₁, whole numbers of up to 16 bits have no component.

_EXACT = 2**24  # Float32 holds every whole number up to here.


class CentredMatrix(Blocks):
    """A: the data less its mean, transposed if need be so that it is short × long.

    A's left singular vectors are thus the scores' directions for wide data (n < d), and the
    components for tall data.

    The mean is split into an origin, which the working type holds exactly, and a small remainder.
    Products are taken with S, the data less the origin, and are then corrected for the remainder.
    The values spread at least as widely as the remainder, so that loses no digits.
    """

    def __init__(self, samples: Array, center: bool, progress: Progress) -> None:
        super().__init__(samples, subprogress(progress, 0, 0.3))
        self.centred = center
        self.max_rank = min(self.n - center, self.d)
        """The highest rank possible."""
        self.squares = math.nan
        """The sum of A's squares, once `gram` or `times_gram` has passed over it."""
        if center:
            self._origin, self._remainder = self.find_mean(subprogress(progress, 0.3, 1))
        else:
            self._origin, self._remainder = np.zeros(self.d, self.dtype), np.zeros(self.d)

    def mean(self) -> Array:
        """Return the mean sample (d,)."""
        return self._origin + self._remainder

    def zero_level(self, largest: float) -> float:
        """Return the σ at or below which there is no component, given the largest σ."""
        if self.small_integers:
            return INTEGER_ZERO * largest
        # The second is the σ of the rounding in values far from zero, which centring lays bare.
        offset = math.sqrt(self._origin @ self._origin) * (1 + math.sqrt(self.n / self.d))
        return EPSILON * max(self.long * largest, offset)

    def up_to_rank(self, sigma: Array) -> Array:
        """Return those of the falling σ that are components."""
        return sigma[sigma > self.zero_level(sigma[0])][: self.max_rank]

    def multiply(self, rows: Array, dtype: DTypeLike, progress: Progress, out: Array) -> None:
        """Write rows · A, computed in `dtype`, to `out`."""
        length = self.block_length(at_least=2048)
        if len(self.bands) == 1:
            product, memory = self._product_with(rows, dtype), 8 * self.short * length
            spans = self.spans(length)
            for_each(lambda span: product(span, out[:, span]), spans, progress, memory=memory)
            return
        weights = self._centre_weights(rows).astype(dtype)

        def term(span: slice, band: slice) -> tuple[Any, Array]:
            return (ALL, span), weights[:, band] @ self._columns(span, dtype, self._origin, band)

        total = out if out.dtype == dtype else np.empty(out.shape, dtype)
        total[...] = 0
        self.add_up(total, term, length, progress)
        out[...] = total

    def rotated_gram(self, rows: Array, progress: Progress) -> Array:
        """Return BBᵀ for B = rows · A, in float64."""
        gram, product = np.zeros((self.short, self.short)), self._product_with(rows, np.float64)
        self._add_grams(gram, lambda span: product(span, None), 0, progress)
        return gram

    def times_gram(self, rows: Array, dtype: DTypeLike, progress: Progress) -> Array:
        """Return rows · AAᵀ in float64, from products in `dtype` that never form AAᵀ."""
        columns = np.ascontiguousarray(self._centre_weights(rows).T, dtype)
        total, halfway = np.zeros(columns.shape), None
        squares: list[float] = []
        if len(self.bands) > 1:  # Then the first product needs a pass of its own.
            halfway = np.empty((len(rows), self.long), dtype)
            self.multiply(rows, dtype, subprogress(progress, 0, 0.5), halfway)
            progress = subprogress(progress, 0.5, 1)

        def term(span: slice, band: slice) -> tuple[slice, Array]:
            tile = self._columns(span, dtype, self._origin, band)
            if math.isnan(self.squares):
                samples = tile if self.wide else tile.T
                squares.append(float(np.vecdot(samples, samples).sum(dtype=np.float64)))
            return band, tile @ (tile.T @ columns if halfway is None else halfway[:, span].T)

        self.add_up(total, term, self.block_length(at_least=1024), progress)
        if squares:
            offset = self.n * float(self._remainder @ self._remainder)
            self.squares = max(math.fsum(squares) - offset, 0)
        if self.wide:
            return self._centre_weights(total.T)
        return total.T - np.outer(self.n * (rows @ self._remainder), self._remainder)

    def gram(self, progress: Progress) -> Array:
        """Return AAᵀ (short, short) in float64. Whole numbers are summed without any rounding."""
        origin = np.rint(self._origin) if self.small_integers else self._origin
        # Only centring takes away the offset that makes signed values unsigned.
        if (self.centred or self.stored_dtype.kind == "u") and integer_gram.is_worthwhile(
            self.short, self.long, self.stored_dtype
        ):
            gram = self._gram_in_integers(origin, progress)
        else:
            gram = self._gram_in_floats(origin, progress)
        if self.centred and self.wide:
            row_means = gram.sum(axis=1) / self.n
            row_means -= row_means.sum() / (2 * self.n)
            gram -= row_means
            gram -= row_means[:, np.newaxis]
        elif self.centred:
            remainder = self._origin - origin + self._remainder
            for start in range(0, self.d, 256):
                gram[start : start + 256] -= (
                    self.n * remainder[start : start + 256, np.newaxis] * remainder
                )
        self.squares = max(float(gram.trace()), 0)
        return gram

    def _gram_in_integers(self, origin: Array, progress: Progress) -> Array:
        """Return SSᵀ. The origin comes off in integers, where nothing is lost by cancelling.

        For wide data any origin will do, and the first sample needs no further products.
        """
        total = integer_gram.unsigned_gram(self, progress)
        first = total[0].copy()
        if self.centred and not self.wide:
            least = np.iinfo(self.stored_dtype).min
            shift = origin.astype(np.int64) - least
            sums = np.rint(self.n * (self.mean() - least)).astype(np.int64)
        gram = total.view(np.float64)  # Converted in place, a strip at a time.
        for start in range(0, self.short, 32):
            rows = slice(start, start + 32)
            if self.centred and self.wide:
                total[rows] -= first
                total[rows] -= first[rows, np.newaxis] - first[0]
            elif self.centred:
                total[rows] -= np.outer(sums[rows] - self.n * shift[rows], shift)
                total[rows] -= np.outer(shift[rows], sums)
            gram[rows] = total[rows]
        return gram

    def _gram_in_floats(self, origin: Array, progress: Progress) -> Array:
        """Return SSᵀ."""
        gram = np.zeros((self.short, self.short))
        done = self._add_in_float32(gram, origin, progress) if self.small_integers else 0
        self._add_grams(gram, lambda span: self._columns(span, np.float64, origin), done, progress)
        return gram

    def _add_grams(
        self, gram: Array, columns: Callable[[slice], Array], start: int, progress: Progress
    ) -> None:
        """Add each run of columns from `start` on, times its own transpose."""
        length = self.block_length(at_least=2048)
        for_each(
            lambda span: _times_own_transpose(columns(span)),
            self.spans(length, start),
            progress,
            gram.__iadd__,
            8 * self.short * (length + 2 * self.short),
        )

    def _add_in_float32(self, gram: Array, origin: Array, progress: Progress) -> int:
        """Add up SSᵀ for as long as float32 is exact and pays; return how many columns that is.

        By Cauchy–Schwarz no partial sum in a product exceeds the largest entry on its diagonal. So
        the diagonal proves a run of columns exact, and tells how long the next run can be.
        """
        longest = self.block_length(at_least=8192)
        shortest = max(256, 2**16 // self.short)  # Below it, long runs in float64 are quicker.
        product = np.empty_like(gram, np.float32)
        done, length = 0, max(shortest, 1024)
        while done < self.long and length >= shortest:
            progress(done / self.long)
            span = slice(done, min(done + min(length, longest), self.long))
            block = self._columns(span, np.float32, origin)
            peak = float(_times_own_transpose(block, product).diagonal().max())
            if peak < _EXACT:
                gram += product
                done = span.stop
            length = int(0.7 * block.shape[1] * _EXACT / max(peak, 1)) // 64 * 64
        return done

    def _centre_weights(self, rows: Array) -> Array:
        """Return weights on the samples of wide data that sum to zero, and so centre it."""
        if self.wide and self.centred:
            return rows - rows.sum(axis=1, keepdims=True) / self.n
        return rows

    def _product_with(
        self, rows: Array, dtype: DTypeLike
    ) -> Callable[[slice, Array | None], Array]:
        """Return a function that gives a run of the columns of rows · A, in an array if given."""
        weights = self._centre_weights(rows).astype(dtype, copy=False)
        # The remainder of 8-bit data is below float32's rounding of the product.
        needs_remainder = not self.wide and (self.stored_dtype.itemsize > 1 or weights.itemsize > 4)
        offsets = (rows @ self._remainder).astype(dtype)[:, np.newaxis] if needs_remainder else None

        def product(span: slice, out: Array | None) -> Array:
            out = np.matmul(weights, self._columns(span, dtype, self._origin), out=out)
            return out if offsets is None else np.subtract(out, offsets, out=out)

        return product

    def _columns(self, span: slice, dtype: DTypeLike, origin: Array, band: slice = ALL) -> Array:
        block = self.read(span, dtype, origin[self.pixels(span)] if self.centred else None, band)
        return block if self.wide else block.T


def _times_own_transpose(block: Array, out: Array | None = None) -> Array:
    if len(block) <= 6 and block.flags.c_contiguous:  # BLAS pads so few rows to a whole panel.
        return np.vecdot(block[:, np.newaxis], block, out=out)
    return np.matmul(block, block.T, out=out)
