"""The compiled twin of the kernel in word_table.py."""

include "arrays.pxi"

from libc.math cimport INFINITY

from .word_table import SINGLE_ROUNDING


def _lead(counts, table, costs, best, margins, intp start, intp stop):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts, start, stop)
    cdef intp width = table.shape[1], k = len(costs), row, first, size, j, winner
    if width % LANES or not 0 < k <= width:
        raise ValueError("The table must come from `padded_zeros`.")
    cdef const double* values = arrays.doubles(counts.data, X.n_entries)
    cdef const float* cells = arrays.floats(table, X.n_columns * width)
    cdef const float* cost = arrays.floats(costs, k)
    cdef intp* winners = <intp*> arrays.write(best, np.intp, X.n_rows)
    cdef double* margin = <double*> arrays.write(margins, np.float64, X.n_rows)
    cdef float* singles = <float*> arrays.scratch(np.float32, X.longest)
    cdef float* scores = <float*> arrays.scratch(np.float32, width)
    cdef float length, largest, top, most_cost = costs.max()
    cdef double rounding = SINGLE_ROUNDING
    with nogil:
        for row in range(start, stop):
            first, size = X.ends[row], X.ends[row + 1] - X.ends[row]
            for j in range(size):
                prefetch(cells + X.columns[first + j] * width, width * sizeof(float))
                singles[j] = <float> values[first + j]
            mix_floats(cells, width, X.columns + first, singles, size, scores)
            length = <float> sum_floats(singles, size)
            largest = max_floats(scores, k) + length * most_cost
            for j in range(k):
                scores[j] -= length * cost[j]
            top = max_floats(scores, k)
            winners[row] = winner = first_equal(scores, <int> k, top)
            scores[winner] = -INFINITY
            margin[row] = top - max_floats(scores, k) - 2 * (size + 4) * rounding * largest
