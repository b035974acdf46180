# The two leading eigenpairs of one node's scaled M2: the twin of lanczos.py.

from libc.math cimport copysign, fabs, sqrt

cdef enum:
    N_BASIS = 9  # at most: one more than the steps


cdef struct ScaledM2:
    const Rows* X
    const double* scale
    const double* self_pairs
    double* scratch


cdef void multiply(const ScaledM2* m2, const double* vector, double* product) noexcept nogil:
    cdef const Rows* X = m2.X
    cdef const double* scale = m2.scale
    cdef const double* self_pairs = m2.self_pairs
    cdef double* scaled = m2.scratch
    cdef intp i, row, n = X.n_columns
    for i in range(n):
        scaled[i] = vector[i] * scale[i]
    memset(product, 0, n * sizeof(double))
    for row in range(X.n_rows):
        add_row(X, row, X.documents[row].weights[1] * dot_row(X, row, scaled), product)
    for i in range(n):
        product[i] = (product[i] - scaled[i] * self_pairs[i]) * scale[i]


cdef void project(
    const double* basis, intp size, intp n, const double* vector, double* shared
) noexcept nogil:
    cdef intp j
    for j in range(size):
        shared[j] = dot_doubles(basis + j * n, vector, n)


cdef void combine(
    const double* basis, intp size, intp n, const double* mix, double sign, double* out
) noexcept nogil:
    """Add a mixture of the basis, times `sign`, to `out`."""
    cdef intp i, j
    cdef const double* a
    cdef double x, y, z
    for j in range(0, size - 2, 3):
        a, x, y, z = basis + j * n, sign * mix[j], sign * mix[j + 1], sign * mix[j + 2]
        for i in range(n):
            out[i] += x * a[i] + y * a[n + i] + z * a[2 * n + i]
    for j in range(size - size % 3, size):
        a, x = basis + j * n, sign * mix[j]
        for i in range(n):
            out[i] += x * a[i]


cdef void extend(double* basis, intp size, intp n, const double* shared) noexcept nogil:
    """Orthonormalize row `size` in place, given its inner products with the rows before."""
    cdef double* rest = basis + size * n
    cdef double again[N_BASIS]
    cdef intp i
    combine(basis, size, n, shared, -1, rest)
    cdef double square = dot_doubles(rest, rest, n), removed = dot_doubles(shared, shared, size)
    if square < 1e-4 * removed:  # cancellation has cost orthogonality
        project(basis, size, n, rest, again)
        combine(basis, size, n, again, -1, rest)
        square = dot_doubles(rest, rest, n)
    cdef double factor = 1 / sqrt(square) if square > 1e-22 * removed else 0
    for i in range(n):
        rest[i] *= factor


cdef void diagonalize(double A[N_BASIS][N_BASIS], double axes[N_BASIS][N_BASIS]) noexcept nogil:
    """Rotate a symmetric matrix to a diagonal one, by Jacobi. `axes` gets eigenvectors as rows."""
    cdef intp a, b, i, _
    cdef double negligible = 0, cotangent, tangent, c, s, first, second
    cdef bint has_moved
    for a in range(N_BASIS):
        for b in range(N_BASIS):
            axes[a][b], negligible = a == b, max(negligible, 1e-16 * fabs(A[a][b]))
    for _ in range(30):
        has_moved = False
        for a in range(N_BASIS):
            for b in range(a + 1, N_BASIS):
                if not fabs(A[a][b]) > negligible:
                    continue
                has_moved = True
                cotangent = (A[a][a] - A[b][b]) / (2 * A[a][b])
                tangent = 1 / (cotangent + copysign(sqrt(1 + cotangent * cotangent), cotangent))
                c = 1 / sqrt(1 + tangent * tangent)
                s = tangent * c
                first, second = A[a][a] + tangent * A[a][b], A[b][b] - tangent * A[a][b]
                for i in range(N_BASIS):
                    A[a][i], A[b][i] = c * A[a][i] + s * A[b][i], c * A[b][i] - s * A[a][i]
                    axes[a][i], axes[b][i] = (
                        c * axes[a][i] + s * axes[b][i], c * axes[b][i] - s * axes[a][i]
                    )
                A[a][a], A[a][b], A[b][a], A[b][b] = first, 0, 0, second
                for i in range(N_BASIS):
                    A[i][a], A[i][b] = A[a][i], A[b][i]
        if not has_moved:
            break


cdef void leading_pairs(
    const ScaledM2* m2, const double* first, const double* second, intp n_steps, intp second_at,
    double* basis, double* values, double* vectors,
) noexcept nogil:
    """Write two eigenvalues and two vectors. `basis` has room for N_BASIS rows."""
    cdef intp n = m2.X.n_columns, size, j, largest, which
    cdef double projected[N_BASIS][N_BASIS]
    cdef double axes[N_BASIS][N_BASIS]
    cdef double shared[N_BASIS]
    cdef double* product
    memset(projected, 0, sizeof(projected))
    memcpy(basis, first, n * sizeof(double))
    extend(basis, 0, n, shared)
    for size in range(1, n_steps + 2):
        product = basis + size * n if size <= n_steps else vectors
        multiply(m2, basis + (size - 1) * n, product)
        project(basis, size, n, product, shared)
        for j in range(size):
            projected[size - 1][j] = projected[j][size - 1] = shared[j]
        if size == second_at:
            memcpy(product, second, n * sizeof(double))
            project(basis, size, n, second, shared)
        if size <= n_steps:
            extend(basis, size, n, shared)

    diagonalize(projected, axes)
    memset(vectors, 0, 2 * n * sizeof(double))
    for which in range(2):
        largest = 0
        for j in range(N_BASIS):
            largest = j if projected[j][j] > projected[largest][largest] else largest
        values[which], projected[largest][largest] = projected[largest][largest], -1e308
        combine(basis, n_steps + 1, n, axes[largest], 1, vectors + which * n)
