"""Statistics of points and residuals, on which the checks of a fit rest.

The outlier test is the deletion test of Cook and Weisberg, "Residuals and Influence in Regression"
(1982), for one point and for pairs.
"""

import math

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse.geometry import NearestPoints
from pcadesk.core.ellipse.points import Points
from pcadesk.core.ellipse.uncertainty import Uncertainty, sensitivity


def arc_covered(t: Array) -> float:
    """Return the share of the turn that the angles (n,) cover, less the widest gap or two."""
    t = np.sort(t)
    gaps = np.diff(t, append=t[0] + 2 * np.pi) / (2 * np.pi)
    return 1 - float(max(gaps.max(), gaps[gaps > 0.28].sum()))


def outlier_p_value(errors: Uncertainty, nearest: NearestPoints) -> float:
    """Return the chance that noise alone makes one or two of a few points fit as badly as here."""
    cos, sin, d = nearest
    basis = np.linalg.qr((errors.changes @ sensitivity(errors.ellipse, cos, sin)).T).Q
    rest = np.eye(len(d)) - basis @ basis.T  # One less the hat matrix.
    own, dof = np.maximum(rest.diagonal(), 1e-9), len(d) - len(errors.changes)
    if dof < 2:
        return 1.0
    # The shares of the sum of squares that are left without the worst point, and the worst pair.
    left = max(1 - (d**2 / own).max() / (d @ d), 0)
    p_value = len(d) * left ** ((dof - 1) / 2) / math.sqrt(math.pi * dof / 2)
    if dof > 3:
        i, j = np.triu_indices(len(d), 1)
        saved = d[i] ** 2 * own[j] + d[j] ** 2 * own[i] - 2 * d[i] * d[j] * rest[i, j]
        saved /= np.maximum(own[i] * own[j] - rest[i, j] ** 2, 1e-9)
        p_value = min(p_value, len(i) * max(1 - saved.max() / (d @ d), 0) ** ((dof - 2) / 2))
    return float(p_value)


def is_clustered(places: int, errors: Uncertainty, nearest: NearestPoints) -> bool:
    """Say whether the points gather at so few places on the outline, spread only by noise."""
    t, noise = np.sort(nearest.t), errors.noise
    z = errors.ellipse.a * np.cos(t) + 1j * errors.ellipse.b * np.sin(t)
    steps = np.sort(np.abs(z - np.roll(z, 1)))
    within = steps[:-places].sum()
    # A little more than the range of as many normal values as a cluster holds.
    cluster = 2.4 * noise * math.sqrt(2 * math.log(len(steps) / places))
    return bool(within < min(places * cluster, steps.sum() / 4))


def is_autocorrelated(nearest: NearestPoints) -> bool:
    """Say whether neighbours along the outline share their distance more than noise would."""
    distances = nearest.distance[nearest.t.argsort()]
    correlation = distances @ np.roll(distances, 1) / (distances @ distances)
    return bool(correlation > max(0.4, 2 / math.sqrt(len(distances))))


def kolmogorov_distance(shares: Array) -> float:
    """Return Kolmogorov's distance between the values (n,) and an even spread from 0 to 1."""
    even = (np.arange(len(shares)) + 0.5) / len(shares)
    return float(np.abs(np.sort(shares) - even).max())


def trimmed_deviations(points: Points) -> tuple[Array, int]:
    """Return the deviations (2,) and count of the points, less any too far out for a Gaussian."""
    count, xy = len(points), points.whitened()
    if count < 8:
        return points.deviations, count
    # In a Gaussian cloud, a point's squared distance over N − 1 follows Beta(1, (N − 3) / 2).
    limit = (count - 1) * (1 - (0.001 / count) ** (2 / (count - 3)))
    near = points.xy[:, np.square(xy).sum(axis=0) <= limit]
    variance = np.linalg.eigvalsh(np.cov(near, bias=True))
    return np.sqrt(np.abs(variance[::-1])), near.shape[1]


def follow_a_conic(points: Points) -> bool:
    """Say whether the points keep close to some conic, which a cloud of them does not."""
    if len(points) < 10:
        return False
    p, q = points.whitened()
    weakest = np.linalg.eigvalsh(np.cov([p, q, p * p, p * q, q * q]))[0]
    return bool(weakest < (0.25 - 2.4 / len(points)) ** 2)


def follow_lines(xy: Array) -> bool:
    """Say whether most of a few points (2, n) are in a row with their nearest neighbours."""
    z = xy[0] + 1j * xy[1]
    near = z[np.argsort(np.abs(z - z[:, None]))[:, : max(4, len(z) // 8)]]
    near -= near.mean(axis=1, keepdims=True)
    # |Σz²| = Σ|z|² on a line, and is near 0 for points that lie all around their mean.
    straight = np.abs(np.square(near).sum(axis=1)) > 0.88 * np.square(np.abs(near)).sum(axis=1)
    return bool(straight.mean() > 0.5 + 1 / len(z))


def two_clusters(points: Points) -> float | None:
    """Return the RMS radius of two clusters, if the points split into two that are well apart."""
    count = len(points)
    if count < 8:
        return None
    along = np.sort(points.axes[0] @ points.xy)
    left = np.arange(1, count)
    # The variance that each cut explains.
    between = np.cumsum(along)[:-1] ** 2 / (left * (count - left))
    cut = int(between.argmax())
    radius = math.sqrt(max(np.square(points.deviations).sum() - between[cut], 0))
    gap = along[cut + count // 50 + 1 :][:1] - along[max(cut - count // 50, 0)]
    sizeable = min(cut + 1, count - cut - 1) >= max(3, count / 10)
    return radius if sizeable and gap[0] > (1.5 + 20 / count) * radius else None


def is_narrow(points: Points) -> bool:
    """Say whether the points lie in a narrow strip, and not just because one of them is far off."""
    length, width = np.ptp(np.sort(points.axes @ points.xy)[:, 1:-1], axis=1)
    return bool(width < 0.3 * length and points.deviations[1] < 0.3 * points.deviations[0])
