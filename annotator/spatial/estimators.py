"""Max-Corr, Simplex-Corr and Simplex-EVD: the published estimators of who speaks in each frame.

Each finds one frame per speaker, and from those the speakers' probabilities in every frame. All
take features shaped (frames, features) with rows of unit length, so that the product of two rows is
their correlation t_l(n). Equation numbers are those of Laufer-Goldshtein, Talmon and Gannot,
EURASIP J. Audio Speech Music Proc. 2021:5, unless "EVD" marks their Simplex-EVD paper.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.model.settings import Method
from annotator.model.spans import Indices
from annotator.spatial.covariance import TINY
from annotator.spatial.stft import Floats

EPSILON = 0.2
ALPHA = 0.11
BETA = 0.08  # EVD (19)
GAMMA = 0.95  # EVD (20)
BLOCK_FRAMES = 512


class Estimate(NamedTuple):
    anchors: Indices
    """For each speaker, a frame in which only they speak."""
    weights: Floats
    """(features, speakers): any frame's features times these are its p_j(l), not clipped."""


def estimate(
    method: Method,
    features: Floats,
    count: int,
    *,
    times: NDArray,
    guard: float,
    epsilon: float = EPSILON,
    reserved: int = 0,
) -> Estimate:
    """Run an estimator. See `max_corr` for its options."""
    if method is Method.MAX_CORR:
        return max_corr(
            features, count, times=times, guard=guard, epsilon=epsilon, reserved=reserved
        )
    return (simplex_corr if method is Method.SIMPLEX_CORR else simplex_evd)(features, count)


def max_corr(
    features: Floats,
    count: int,
    *,
    times: NDArray,
    guard: float,
    epsilon: float = EPSILON,
    reserved: int = 0,
) -> Estimate:
    """Run Max-Corr (algorithm 1): pick the frames that are most often another's best match.

    Frames that share samples always match, so two whose `times` are within `guard` do not count. A
    frame belongs to a speaker once its correlation with their anchor reaches `epsilon`. The last
    `reserved` anchors go to the least explained frames, as all do once every frame belongs to
    someone. The correlation matrix is visited in blocks and never held.
    """
    best = np.empty(len(features), np.intp)
    for at in range(0, len(features), BLOCK_FRAMES):
        block = slice(at, at + BLOCK_FRAMES)
        correlation = features[block] @ features.T
        correlation[np.abs(times[block, None] - times) <= guard] = -np.inf
        best[block] = correlation.argmax(axis=1)  # (14)
    votes = np.bincount(best, minlength=len(features))  # (15)

    anchors = np.empty(count, np.intp)
    probabilities = np.zeros((len(features), count), np.float32)
    unexplained = np.ones(len(features), bool)
    for speaker in range(count):
        if unexplained.any() and speaker < count - reserved:
            anchors[speaker] = np.where(unexplained, votes, -1).argmax()  # (19)
        else:
            explained = probabilities.sum(axis=1)
            explained[anchors[:speaker]] = np.inf
            anchors[speaker] = explained.argmin()  # (22)
        probabilities[:, speaker] = features @ features[anchors[speaker]]  # (21)
        unexplained &= probabilities[:, speaker] < epsilon  # (20)
    return Estimate(anchors, features[anchors].T)


def simplex_corr(features: Floats, count: int) -> Estimate:
    """Run Simplex-Corr (algorithm 2): pick the vertices of the correlation vectors' simplex."""
    values, vectors = _eigenpairs(features)
    # The rows of U D have the lengths and angles of the correlation vectors, the rows of U D U^T.
    anchors = _successive_projection(vectors * values, count)
    return Estimate(anchors, features[anchors].T)  # (26)


def simplex_evd(features: Floats, count: int) -> Estimate:
    """Run Simplex-EVD: pick the vertices of the simplex that the first eigenvectors form."""
    values, points = (each[..., :count] for each in _eigenpairs(features))  # EVD (15)
    anchors = _successive_projection(points, count)
    to_points = features.T @ points / (values + TINY)
    return Estimate(anchors, to_points @ np.linalg.pinv(points[anchors]))  # EVD (18)


def eigenvalue_count(features: Floats, *, alpha: float = ALPHA) -> int:
    """Count the speakers as the eigenvalues that reach `alpha` times the first, EVD (17)."""
    values = eigenvalues(features)
    return int(np.sum(values >= alpha * values[0]))


def eigenvalues(features: Floats) -> NDArray[np.floating]:
    """Return the eigenvalues of the correlation matrix, largest first."""
    narrow = features if len(features) > features.shape[1] else features.T
    return np.linalg.eigvalsh(narrow.T @ narrow)[::-1]


def _eigenpairs(features: Floats) -> tuple[Floats, Floats]:
    """Return the correlation matrix's eigenvalues and eigenvectors, largest first, by an SVD."""
    vectors, singular, _ = np.linalg.svd(features, full_matrices=False)
    return singular**2, vectors


def _successive_projection(points: Floats, count: int) -> Indices:
    """Find a simplex's vertices by the successive projection algorithm."""
    vertices = np.empty(count, np.intp)
    residual = points.astype(np.float64)
    for vertex in range(count):
        lengths = np.einsum("ij,ij->i", residual, residual)
        vertices[vertex] = longest = lengths.argmax()
        if lengths[longest] > 0:
            residual -= np.outer(residual @ residual[longest], residual[longest] / lengths[longest])
    return vertices


def unit_rows(features: Floats) -> Floats:
    """Scale each row to unit length. A row of zeros stays zero."""
    return features / (np.linalg.norm(features, axis=-1, keepdims=True) + TINY)
