"""Spatial covariances, packed as real vectors so that all heavy work is a matrix product.

A Hermitian matrix of M channels becomes M * M terms: its diagonal, then the real and then the
imaginary parts of its upper triangle, both times the square root of 2. The dot product of two
packed matrices is then the trace of their product.
"""

from math import isqrt

import numpy as np
from numpy.typing import NDArray

from annotator.spatial.stft import Floats, Spectra

type Matrices = NDArray[np.complexfloating]
ROOT_2 = np.float32(np.sqrt(2))
TINY = np.float32(1e-20)


def outer_products(spectra: Spectra) -> Floats:
    """Return each bin's packed y y^H, from (channels, frames, bins) to (bins, terms, frames)."""
    channels, frames, bins = spectra.shape
    y = np.ascontiguousarray(spectra.transpose(0, 2, 1))
    rows, columns = np.triu_indices(channels, 1)
    packed = np.empty((bins, channels**2, frames), np.float32)
    for channel in range(channels):
        np.square(np.abs(y[channel]), out=packed[:, channel])
    for pair, (row, column) in enumerate(zip(rows, columns, strict=True)):
        cross = y[row] * y[column].conj()
        np.multiply(cross.real, ROOT_2, out=packed[:, channels + pair])
        np.multiply(cross.imag, ROOT_2, out=packed[:, channels + len(rows) + pair])
    return packed


def trace(products: Floats) -> Floats:
    """Return the power summed over the channels, from (bins, terms, frames) to (bins, frames)."""
    return products[:, : isqrt(products.shape[1])].sum(axis=1)


def pack(matrices: Matrices) -> Floats:
    """Pack Hermitian matrices, from (..., channels, channels) to (..., terms)."""
    rows, columns = np.triu_indices(matrices.shape[-1], 1)
    upper = matrices[..., rows, columns] * ROOT_2
    diagonal = np.diagonal(matrices, axis1=-2, axis2=-1).real
    return np.concatenate([diagonal, upper.real, upper.imag], axis=-1, dtype=np.float32)


def unpack(packed: Floats) -> Matrices:
    """Unpack (..., terms) to (..., channels, channels), in double precision."""
    channels = isqrt(packed.shape[-1])
    rows, columns = np.triu_indices(channels, 1)
    real, imaginary = np.split(packed[..., channels:] / ROOT_2, 2, axis=-1)
    matrices = np.empty((*packed.shape[:-1], channels, channels), np.complex128)
    matrices[..., range(channels), range(channels)] = packed[..., :channels]
    matrices[..., rows, columns] = real + 1j * imaginary
    matrices[..., columns, rows] = real - 1j * imaginary
    return matrices


def weighted_sums(products: Floats, weights: Floats) -> Floats:
    """Return each source's covariance: the sum of the outer products, weighted by frame.

    The shapes are (bins, terms, frames) and (bins, sources, frames), giving (bins, sources, terms).
    """
    return weights @ products.transpose(0, 2, 1)


def inverses(matrices: Matrices) -> Matrices:
    """Invert (..., channels, channels), in closed form for two channels."""
    if matrices.shape[-1] != 2:
        return np.linalg.inv(matrices)
    a, b, c, d = (matrices[..., row, column] for row in (0, 1) for column in (0, 1))
    return (np.stack([d, -b, -c, a], -1) / (a * d - b * c)[..., None]).reshape(matrices.shape)


def precisions(covariances: Floats, *, loading: float = 1e-3) -> Floats:
    """Return the inverses of packed covariances, each scaled to a determinant of 1.

    `loading`, a fraction of the mean power, is first added to the diagonal.
    """
    channels = isqrt(covariances.shape[-1])
    mean_power = covariances[..., :channels].mean(axis=-1, keepdims=True)
    scaled = covariances / (mean_power + TINY)
    if channels == 2:  # The closed form is many times faster than a call of LAPACK for each.
        first, second, real, imaginary = np.moveaxis(scaled.astype(np.float64), -1, 0)
        first, second = first + loading, second + loading
        root = np.sqrt(first * second - (real**2 + imaginary**2) / 2)
        return (np.stack([second, first, -real, -imaginary], -1) / root[..., None]).astype(
            np.float32
        )
    matrices = unpack(scaled) + loading * np.eye(channels)
    scale = np.linalg.det(matrices).real ** (1 / channels)
    return pack(np.linalg.inv(matrices) * scale[..., None, None])


def distances(precision: Floats, products: Floats) -> Floats:
    """Return the squared Mahalanobis distance y^H B^-1 y of each bin from each source.

    The shapes are (bins, sources, terms) and (bins, terms, frames), giving (bins, sources, frames).

    Under the complex angular central Gaussian, a bin's likelihood is its distance to the power of
    minus the number of channels, and B is re-estimated from the products divided by the distance.
    """
    result = precision @ products
    return np.maximum(result, TINY, out=result)
