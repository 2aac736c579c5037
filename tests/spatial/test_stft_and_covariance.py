import numpy as np
import pytest

from annotator.spatial.covariance import distances, outer_products, pack, precisions, unpack
from annotator.spatial.stft import istft, stft


@pytest.mark.parametrize("hop", [64, 128])
def test_the_inverse_restores_all_but_the_ends(hop):
    samples = np.random.default_rng(0).standard_normal((2, 2048), np.float32)
    restored = istft(stft(samples, 256, hop), hop)
    assert restored[:, 256:-256] == pytest.approx(samples[:, 256:-256], abs=1e-5)


@pytest.mark.parametrize("channels", [1, 2, 4])
def test_packed_algebra_equals_complex_algebra(channels):
    y = (np.random.default_rng(0).normal(size=(channels, 30, 5, 2)) @ [1, 1j]).astype(np.complex64)
    covariance = np.einsum("itf,jtf->fij", y, y.conj())
    products = outer_products(y)
    assert unpack(products.sum(axis=2)) == pytest.approx(covariance, rel=1e-4)

    inverse = np.linalg.inv(covariance) * np.linalg.det(covariance)[:, None, None] ** (1 / channels)
    expected = np.einsum("itf,fij,jtf->ft", y.conj(), inverse, y).real
    found = distances(precisions(pack(covariance)[:, None], loading=0), products)
    assert found[:, 0] == pytest.approx(expected, rel=1e-3)
