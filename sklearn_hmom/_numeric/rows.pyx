"""Compiled twins of the kernels in rows.py."""

include "arrays.pxi"

from libc.math cimport INFINITY, fabs, pow, sqrt

cdef enum:
    N_TABULATED = 32  # whole counts below this have their power looked up
    SHORT_ROW = 96  # up to here, comparing all pairs with vector instructions beats a radix sort


cdef struct Row:
    int* columns
    double* values


def _tidy(counts, double noise):
    cdef Arrays arrays = Arrays()
    counts.indices = counts.indices.astype(np.intc, copy=False)
    counts.indptr = counts.indptr.astype(np.intc, copy=False)
    cdef Pattern X = arrays.pattern(counts)
    cdef int* ends = <int*> arrays.write(counts.indptr, np.intc, X.n_rows + 1)
    cdef int* columns = <int*> arrays.write(counts.indices, np.intc, X.n_entries)
    cdef double* values = <double*> arrays.write(counts.data, np.float64, X.n_entries)
    cdef Row spare = Row(
        <int*> arrays.scratch(np.intc, X.longest + LANES),
        <double*> arrays.scratch(np.float64, X.longest),
    )
    cdef intp row, i, size, start, stop, n = 0, n_zeros = 0
    cdef double whole
    cdef bint is_noise
    with nogil:
        for row in range(X.n_rows):
            start, size = ends[row], ends[row + 1] - ends[row]
            if is_increasing(columns + start, size):
                continue
            if size <= SHORT_ROW:
                sort_short(Row(columns + start, values + start), size, spare)
            else:
                sort_long(Row(columns + start, values + start), size, spare, X.n_columns)
        if noise:
            for i in range(X.n_entries):
                whole = (values[i] + 2.0**52) - 2.0**52  # the sum has no bits left for a fraction
                is_noise = fabs(values[i] - whole) < min(noise * whole, 0.5)
                values[i] = whole if is_noise else values[i]
        for i in range(X.n_entries):
            n_zeros += values[i] == 0
        if n_zeros:
            stop = ends[0]
            for row in range(X.n_rows):
                start, stop = stop, ends[row + 1]
                for i in range(start, stop):
                    columns[n], values[n] = columns[i], values[i]
                    n += values[n] != 0
                ends[row + 1] = <int> n
    if n_zeros:
        counts.prune()


cdef inline bint is_increasing(const int* columns, intp n) noexcept nogil:
    cdef int n_drops = 0
    cdef intp i
    for i in range(1, n):
        n_drops += columns[i] <= columns[i - 1]
    return not n_drops


cdef void sort_short(Row row, intp n, Row spare) noexcept nogil:
    """Put each entry after all smaller ones. Repeats add up in one place, and leave zeros."""
    cdef intp i, j, padded = (n + LANES - 1) // LANES * LANES
    cdef int place, column
    for i in range(n):
        spare.columns[i], spare.values[i], row.values[i] = row.columns[i], row.values[i], 0
    for i in range(n, padded):
        spare.columns[i] = INT_MAX
    for i in range(n):
        place, column = 0, spare.columns[i]
        for j in range(padded):
            place += spare.columns[j] < column
        row.columns[place] = column
        row.values[place] += spare.values[i]


cdef void sort_long(Row row, intp n, Row spare, intp n_columns) noexcept nogil:
    """Sort by one byte of the column at a time. Repeats add up in one place, and leave zeros."""
    cdef int starts[257]
    cdef intp i, place, shift = 0
    while shift < 32 and (n_columns - 1) >> shift:  # intp may have only 32 bits
        memcpy(spare.columns, row.columns, n * sizeof(int))
        memcpy(spare.values, row.values, n * sizeof(double))
        memset(starts, 0, sizeof(starts))
        for i in range(n):
            starts[(spare.columns[i] >> shift & 255) + 1] += 1
        for i in range(255):
            starts[i + 1] += starts[i]
        for i in range(n):
            place = starts[spare.columns[i] >> shift & 255]
            starts[spare.columns[i] >> shift & 255] += 1
            row.columns[place], row.values[place] = spare.columns[i], spare.values[i]
        shift += 8
    for i in range(1, n):
        if row.columns[i] == row.columns[i - 1]:
            row.values[i], row.values[i - 1] = row.values[i - 1] + row.values[i], 0


def _renumber(counts, numbers):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts)
    cdef const double* values = arrays.doubles(counts.data, X.n_entries)
    cdef const int* number = <const int*> arrays.read(numbers, np.intc, X.n_columns)
    data, indices = np.empty(X.n_entries), np.empty(X.n_entries, np.intc)
    indptr = np.zeros(X.n_rows + 1, np.intc)
    cdef Row kept = Row(<int*> address(indices), <double*> address(data))
    cdef int* ends = <int*> address(indptr)
    cdef intp row, entry, n = 0
    cdef int column
    with nogil:
        for row in range(X.n_rows):
            for entry in range(X.ends[row], X.ends[row + 1]):
                column = number[X.columns[entry]]
                kept.columns[n], kept.values[n] = column, values[entry]
                n += column >= 0
            ends[row + 1] = <int> n
    return data[:n], indices[:n], indptr


cdef struct Weighting:
    const double* weights  # by column
    double power
    double powers[N_TABULATED]


cdef Weighting weighting(const double* weights, double power) noexcept:
    cdef Weighting result
    cdef intp i
    result.weights, result.power = weights, power
    for i in range(N_TABULATED):
        result.powers[i] = pow(i, power)
    return result


cdef inline intp weigh(
    const Weighting* how, const int* columns, const double* values, intp n, double* out
) noexcept nogil:
    """Write `weights[column] * value ** power` for n entries, and return how many are 0."""
    cdef const double* weights = how.weights
    cdef double value, power = how.power
    cdef intp i, whole, n_zeros = 0
    for i in range(n):
        value = values[i]
        if power != 1:
            whole = <intp> value if 0 <= value < N_TABULATED else 0
            value = how.powers[whole] if value == whole else pow(value, power)
        out[i] = value = value * weights[columns[i]]
        n_zeros += value == 0
    return n_zeros


def _reweight(counts, weights, double power, out, intp start, intp stop):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts, start, stop)
    cdef const double* values = arrays.doubles(counts.data, X.n_entries)
    cdef Weighting how = weighting(arrays.doubles(weights, X.n_columns), power)
    cdef double* result = <double*> arrays.write(out, np.float64, X.n_entries)
    cdef intp first = X.ends[start], n_zeros
    with nogil:
        n_zeros = weigh(
            &how, X.columns + first, values + first, X.ends[stop] - first, result + first
        )
    return n_zeros > 0


def _damp(counts, weights, double power, out, lengths, intp start, intp stop):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts, start, stop)
    cdef const double* values = arrays.doubles(counts.data, X.n_entries)
    cdef Weighting how = weighting(arrays.doubles(weights, X.n_columns), power)
    cdef float* result = <float*> arrays.write(out, np.float32, X.n_entries)
    cdef double* length = <double*> arrays.write(lengths, np.float64, X.n_rows)
    cdef double* weighed = <double*> arrays.scratch(np.float64, X.longest)
    cdef intp row, i, first, size
    cdef double damping
    with nogil:
        for row in range(start, stop):
            first, size = X.ends[row], X.ends[row + 1] - X.ends[row]
            weigh(&how, X.columns + first, values + first, size, weighed)
            length[row] = sum_doubles(weighed, size)
            damping = 1 / sqrt(length[row]) if length[row] > 0 else 0
            for i in range(size):
                result[first + i] = <float> (weighed[i] * damping)


def _copy_rows(matrices, rows, data, indices, ends, intp start, intp stop):
    cdef Arrays arrays = Arrays()
    cdef intp n = len(data), i, row, size, first_row = 0
    cdef const int* chosen = arrays.narrow(rows, len(rows))
    cdef const int* places = arrays.indices(ends, len(rows) + 1, n + 1)
    cdef double* values = <double*> arrays.write(data, np.float64, n)
    cdef int* columns = <int*> arrays.write(indices, np.intc, n)
    cdef const double* given
    cdef Pattern X
    if not 0 <= start <= stop <= len(rows):
        raise ValueError(f"A kernel was given rows outside range({len(rows)}).")
    for matrix in matrices:
        X = arrays.pattern(matrix)
        given = arrays.doubles(matrix.data, X.n_entries)
        with nogil:
            for i in range(start, stop):
                row = chosen[i] - first_row
                if 0 <= row < X.n_rows:
                    size = min(X.ends[row + 1] - X.ends[row], n - places[i])
                    memcpy(values + places[i], given + X.ends[row], size * sizeof(double))
                    memcpy(columns + places[i], X.columns + X.ends[row], size * sizeof(int))
        first_row += X.n_rows


def row_minima(counts, table):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts)
    cdef const float* cells = arrays.floats(table, 4 * X.n_columns)
    minima = np.empty((X.n_rows, 4), np.float32)
    cdef float* out = <float*> address(minima)
    cdef float least[4]
    cdef intp row, i, j
    with nogil:
        for row in range(X.n_rows):
            least[0] = least[1] = least[2] = least[3] = INFINITY
            for i in range(X.ends[row], X.ends[row + 1]):
                for j in range(4):
                    least[j] = min(least[j], cells[4 * <intp> X.columns[i] + j])
            memcpy(out + 4 * row, least, sizeof(least))
    return minima
