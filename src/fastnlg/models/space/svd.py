"""The truncated SVD of a sparse matrix, through the Gram matrix of its shorter side."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from fastnlg import _native
from fastnlg.base.progress import progress

Dense: TypeAlias = NDArray[Any]
Sparse: TypeAlias = "sparse.csr_array[Any]"

EXACT_SIZE = 2100  # Up to this side, decomposing the whole Gram matrix is as fast as iterating.
ITERATIONS = 5
BLOCK_ROWS = 1024
PANEL_COLUMNS = 128


def truncated_svd(matrix: Sparse, rank: int, seed: int, threads: int) -> tuple[Dense, Dense]:
    """The first `rank` left singular vectors, as float32 columns, and their singular values.

    There are fewer if the matrix has fewer non-zero singular values.
    """
    is_tall = matrix.shape[0] > matrix.shape[1]
    tall = matrix if is_tall else matrix.T.tocsr()
    width = rank + 32 + rank // 32
    with _SERIAL_BLAS, ThreadPoolExecutor(threads) as pool:
        if tall.shape[1] <= max(EXACT_SIZE, width):
            squares, vectors = _leading_eigenpairs((tall.T @ tall).toarray(), rank, 1e-12)
        else:
            squares, vectors = _subspace_iteration(tall, rank, width, seed, pool, threads)
    values = np.sqrt(squares)
    if is_tall:
        vectors = _multiplier(tall, threads)(vectors / values.astype(vectors.dtype))
    return np.ascontiguousarray(vectors, np.float32), values


def _leading_eigenpairs(symmetric: Dense, count: int, noise: float) -> tuple[Dense, Dense]:
    """From the upper triangle: largest first, without those under `noise` times the largest."""
    driver: Literal["ev", "evd"] = "evd" if len(symmetric) > 1 else "ev"  # Old SciPy fails on 1x1.
    values, vectors = linalg.eigh(symmetric, lower=False, driver=driver, overwrite_a=True)
    kept = np.flatnonzero(values > noise * values[-1])[::-1][:count]
    return values[kept], vectors[:, kept]


def _subspace_iteration(
    tall: Sparse, rank: int, width: int, seed: int, pool: Executor, threads: int
) -> tuple[Dense, Dense]:
    """Leading eigenpairs of tall.T @ tall (Halko, Martinsson and Tropp 2011), in float32."""
    forward, back = _multiplier(tall, threads), _multiplier(tall.T.tocsr(), threads)

    def apply_gram(block: Dense, out: Dense) -> Dense:
        # In panels, so that the product on the long side stays small, and mostly in the cache.
        for first in range(0, width, PANEL_COLUMNS):
            panel = slice(first, first + PANEL_COLUMNS)
            out[:, panel] = back(forward(block[:, panel]))
        return out

    basis = np.random.default_rng(seed).standard_normal((tall.shape[1], width), np.float32)
    with progress("decomposing", ITERATIONS + 1, "passes") as report:
        for done in range(1, ITERATIONS + 1):
            _orthonormalize(apply_gram(basis, basis), pool)
            if report:
                report(done)

        return _rayleigh_ritz(basis, apply_gram(basis, np.empty_like(basis)), rank, pool)


def _rayleigh_ritz(basis: Dense, image: Dense, rank: int, pool: Executor) -> tuple[Dense, Dense]:
    """The best eigenpairs within the span of `basis`, given the Gram matrix times the basis."""
    # The basis is only nearly orthonormal. Pivoting leaves out the columns that add nothing.
    triangle, pivots, size, _ = linalg.lapack.dpstrf(_inner(basis, basis, pool), tol=1e-2)
    kept, triangle = pivots[:size] - 1, triangle[:size, :size]
    reduced, _ = linalg.lapack.dsygst(_inner(basis, image, pool)[np.ix_(kept, kept)], triangle)
    squares, vectors = _leading_eigenpairs(reduced, rank, 1e-7)
    rotation = np.zeros((basis.shape[1], len(squares)), np.float32)
    rotation[kept] = linalg.solve_triangular(triangle, vectors)
    result = basis[:, : len(squares)]
    list(pool.map(lambda rows: np.copyto(result[rows], basis[rows] @ rotation), _blocks(basis)))
    return squares, result


def _orthonormalize(basis: Dense, pool: Executor) -> None:
    """Cholesky QR, shifted by the rounding error so that it holds at any rank (Fukaya et al.)."""
    gram = _inner(basis, basis, pool)
    gram[np.diag_indices_from(gram)] *= 1 + (len(gram) + 256) * float(np.finfo(np.float32).eps)
    inverse, _ = linalg.lapack.dtrtri(linalg.cholesky(gram, overwrite_a=True))
    inverse = inverse.astype(np.float32)

    def transform(rows: slice) -> None:
        # The inverse is upper triangular, so a panel needs no column to the right of it.
        for first in reversed(range(0, len(gram), PANEL_COLUMNS)):
            end = first + PANEL_COLUMNS
            basis[rows, first:end] = basis[rows, :end] @ inverse[:end, first:end]

    list(pool.map(transform, _blocks(basis)))


def _inner(first: Dense, second: Dense, pool: Executor) -> Dense:
    """first.T @ second, summed in float64."""
    total = np.zeros((first.shape[1], second.shape[1]))
    for part in pool.map(lambda rows: first[rows].T @ second[rows], _blocks(first)):
        total += part
    return total


def _blocks(matrix: Dense) -> list[slice]:
    return [slice(first, first + BLOCK_ROWS) for first in range(0, len(matrix), BLOCK_ROWS)]


def _multiplier(matrix: Sparse, threads: int) -> Callable[[Dense], Dense]:
    """The function from a dense matrix to `matrix @ dense`, in float32."""
    starts, columns = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32)
    values = matrix.data.astype(np.float32)

    def multiply(dense: Dense) -> Dense:
        product = np.empty((matrix.shape[0], dense.shape[1]), np.float32)
        factor = np.ascontiguousarray(dense, np.float32)
        _native.multiply_sparse(
            starts.data, columns.data, values.data, factor.data, product.data, threads
        )
        return product

    return multiply


class _SerialBlas:
    """Holds BLAS to one thread while any fit runs, since its rounding depends on their number.

    Our own threads share out blocks of a fixed size instead.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._limits = threadpool_limits(1, "blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limits.restore_original_limits()


_SERIAL_BLAS = _SerialBlas()
