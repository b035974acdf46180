import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from scipy.stats import ortho_group

from sklearn_hmom._numeric.compiled import available_builds, using
from sklearn_hmom._numeric.jacobi import best_angle, joint_diagonalizer
from sklearn_hmom._numeric.krylov import rough_eigenpairs
from sklearn_hmom._numeric.lanczos import leading_pairs


def off_diagonal_cost(slices, angles):
    first = np.array([np.cos(angles), np.sin(angles)])
    second = np.array([-np.sin(angles), np.cos(angles)])
    return (np.einsum("at,rab,bt->rt", first, slices, second) ** 2).sum(axis=0)


@given(st.integers(0, 10**6), st.integers(1, 20))
def test_closed_form_angle_beats_a_grid_search(seed, n_slices):
    slices = np.random.default_rng(seed).standard_normal((n_slices, 2, 2))
    slices += slices.swapaxes(1, 2)
    f, h = slices[:, 0, 0] - slices[:, 1, 1], 2 * slices[:, 0, 1]
    cost = off_diagonal_cost(slices, np.array([best_angle(f @ f, f @ h, h @ h)]))[0]
    on_grid = off_diagonal_cost(slices, np.linspace(0, np.pi, 5000)).min()
    assert cost <= on_grid + 1e-12
    assert cost == pytest.approx(on_grid, abs=1e-4)


@pytest.mark.parametrize("build", available_builds())
@pytest.mark.parametrize(("size", "n_slices"), [(2, 1), (3, 50), (7, 7), (16, 4)])
def test_jacobi_sweeps_find_a_planted_rotation(build, size, n_slices):
    planted = ortho_group.rvs(size, random_state=0)
    diagonals = np.random.default_rng(0).standard_normal((n_slices, size))
    slices = np.einsum("ak,rk,bk->rab", planted, diagonals, planted)
    original = slices.copy()
    with using(build):
        found = joint_diagonalizer(slices, tolerance=1e-13, max_sweeps=50)
    assert_allclose(found.T @ found, np.eye(size), atol=1e-12)
    assert_allclose(np.abs(planted.T @ found).max(axis=0), 1, atol=1e-12)
    assert_allclose(slices, original, rtol=0)


@pytest.mark.parametrize("guess_first", [False, True])
def test_each_block_gets_its_own_algebraically_largest_pairs(guess_first):
    rng = np.random.default_rng(0)
    spectra = [[5, 3, -9, 0.1], [1, 0.5], [4, 2, *rng.uniform(-0.1, 0.1, 60)], [3, 3, -1, -1]]
    axes = [ortho_group.rvs(len(spectrum), random_state=1) for spectrum in spectra]
    blocks = [(a * spectrum) @ a.T for a, spectrum in zip(axes, spectra, strict=True)]
    matrix, bounds = block_diag(*blocks), np.cumsum([0, *map(len, spectra)])
    guess = np.concatenate([a[:, 0] for a in axes])
    noise = rng.standard_normal(len(guess))
    first, second, at = (guess, noise, 1) if guess_first else (noise, guess, 8)
    values, vectors = leading_pairs(matrix.dot, bounds, first, second, 8, at)
    assert_allclose(values.T, [spectrum[:2] for spectrum in spectra], atol=1e-6)
    assert_allclose(vectors @ matrix, vectors * values.repeat(np.diff(bounds), axis=1), atol=1e-4)


@pytest.mark.parametrize("n_small", [0, 2, 200])
def test_rough_pairs_are_the_algebraically_largest_even_if_repeated(n_small):
    rng = np.random.default_rng(0)
    spectrum = np.array([3, 3, 5, -9, 0, 0, *rng.uniform(-0.05, 0.05, n_small)])
    axes = ortho_group.rvs(len(spectrum), random_state=1)
    matrix = (axes * spectrum) @ axes.T
    values, vectors = rough_eigenpairs(matrix.dot, rng.standard_normal((len(axes), 3)), 5)
    assert_allclose(values, [3, 3, 5], atol=1e-5)
    assert_allclose(matrix @ vectors, vectors * values, atol=1e-3)
    assert_allclose(vectors.T @ vectors, np.eye(3), atol=1e-5)
