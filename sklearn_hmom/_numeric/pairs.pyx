"""Compiled twins of the kernels in pairs.py."""

include "arrays.pxi"

from libc.math cimport INFINITY, pow, sqrt


cdef struct Pairs:
    intp n
    double evenness, min_confusion
    double* products
    double* overlap
    double* costs
    double* masses
    double* reach
    char* alive
    char* is_theme


cdef Pairs opened(Arrays arrays, pairs) except *:
    cdef intp n = len(pairs.masses)
    return Pairs(
        n, pairs.evenness, pairs.min_confusion,
        <double*> arrays.write(pairs.products, np.float64, n * n),
        <double*> arrays.write(pairs.overlap, np.float64, n * n),
        <double*> arrays.write(pairs.costs, np.float64, n * n),
        <double*> arrays.write(pairs.masses, np.float64, n),
        <double*> arrays.write(pairs.reach, np.float64, n),
        <char*> arrays.write(pairs.alive, np.bool_, n),
        <char*> arrays.write(pairs.is_theme, np.bool_, n),
    )


cdef inline double cost_of(const Pairs* P, intp a, intp b) noexcept nogil:
    if a == b or not P.alive[b] or (P.is_theme[a] and P.is_theme[b]):
        return INFINITY
    cdef double first = P.masses[a], second = P.masses[b], both = P.reach[a] * P.reach[b], zero = 0
    cdef double distance = (
        P.products[a * P.n + a] / (first * first) + P.products[b * P.n + b] / (second * second)
        - 2 * P.products[a * P.n + b] / (first * second)
    )
    both = sqrt(both) if P.evenness == 0.5 else pow(both, P.evenness)
    cdef double ward = max(distance, zero) / (1 / first + 1 / second)
    return ward / (P.overlap[a * P.n + b] / both + P.min_confusion)


cdef void fold(double* matrix, intp n, intp a, intp b) noexcept nogil:
    """Add row b to row a, and then column b to column a."""
    cdef intp i
    for i in range(n):
        matrix[a * n + i] += matrix[b * n + i]
    for i in range(n):
        matrix[i * n + a] += matrix[i * n + b]


def _fill_costs(pairs):
    cdef Arrays arrays = Arrays()
    cdef Pairs P = opened(arrays, pairs)
    cdef intp a, b
    for a in range(P.n):
        for b in range(a, P.n):
            P.costs[a * P.n + b] = P.costs[b * P.n + a] = cost_of(&P, a, b)


def absorb(pairs, intp a, intp b):
    cdef Arrays arrays = Arrays()
    cdef Pairs P = opened(arrays, pairs)
    cdef intp n = P.n, i, j
    if not (0 <= a < n and 0 <= b < n):
        raise ValueError(f"A kernel was given a cluster outside range({n}).")
    cdef double* cheapest = <double*> arrays.write(pairs.cheapest, np.float64, n)
    cdef char* is_stale = <char*> arrays.scratch(np.bool_, n)
    P.masses[a] += P.masses[b]
    P.reach[a] += P.reach[b]
    fold(P.products, n, a, b)
    fold(P.overlap, n, a, b)
    P.alive[b] = False
    P.is_theme[a] |= P.is_theme[b]

    for i in range(n):
        is_stale[i] = P.alive[i] and min(P.costs[a * n + i], P.costs[b * n + i]) <= cheapest[i]
    is_stale[a] = True
    for i in range(n):
        P.costs[b * n + i] = P.costs[i * n + b] = INFINITY
    for i in range(n):
        P.costs[a * n + i] = P.costs[i * n + a] = cost_of(&P, a, i)
        cheapest[i] = INFINITY if is_stale[i] else min(cheapest[i], P.costs[a * n + i])
    for i in range(n):
        if is_stale[i]:
            for j in range(n):
                cheapest[i] = min(cheapest[i], P.costs[i * n + j])
