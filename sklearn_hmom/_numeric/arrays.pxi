# The door to every kernel: arrays become pointers here, once their sizes and indices are checked.
# Memoryviews would check neither, and take several times as long to compile.

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.limits cimport INT_MAX
from libc.string cimport memcpy, memset

import numpy as np

ctypedef Py_ssize_t intp

cdef extern from "vectors.h" nogil:
    enum: LANES
    void prefetch(const void* start, intp n_bytes)
    float log_float(float x)
    double log_double(double x)
    float exp_float(float x)
    float dot_floats(const float* a, const float* b, intp n)
    double dot_doubles(const double* a, const double* b, intp n)
    double sum_floats(const float* a, intp n)
    double sum_doubles(const double* a, intp n)
    float max_floats(const float* a, intp n)
    void mix_floats(const float* table, intp width, const int* rows, const float* factors,
                    intp n, float* out)
    void mix_doubles(const double* table, intp width, const int* rows, const double* factors,
                     intp n, double* out)
    void mix_fours(const double* table, const int* rows, const double* factors, intp n, double* out)
    void spread_fours(double* table, const int* rows, const double* factors, intp n,
                      const double* four)


cdef struct Pattern:
    # Where a CSR matrix has entries. Those of row i are `ends[i]` up to `ends[i + 1]`.
    intp n_rows, n_columns, n_entries, longest
    const int* ends
    const int* columns


cdef void* address(array) except? NULL:
    """Return where a C-contiguous array starts. The caller keeps the array alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* start = view.buf
    PyBuffer_Release(&view)
    return start


cdef bint all_below(const int* numbers, intp n, intp limit) noexcept nogil:
    cdef unsigned int largest = 0
    cdef intp i
    for i in range(n):
        largest = max(largest, <unsigned int> numbers[i])
    return n == 0 or (largest <= <unsigned int> INT_MAX and <intp> largest < limit)


@cython.final
cdef class Arrays:
    """Hands out pointers, converting arrays where needed, and keeps them alive for one call."""

    cdef list held

    def __cinit__(self):
        self.held = []

    cdef void* read(self, array, dtype, intp size) except? NULL:
        array = np.require(array, dtype, ["C", "A"]) if not is_ready(array, dtype) else array
        if array.size != size:
            raise ValueError(f"A kernel was given {array.size} values where it needs {size}.")
        self.held.append(array)
        return address(array)

    cdef void* write(self, array, dtype, intp size) except? NULL:
        if not (is_ready(array, dtype) and array.flags.writeable):
            raise ValueError(f"A kernel needs a writable, contiguous array of {dtype.__name__}.")
        return self.read(array, dtype, size)

    cdef void* scratch(self, dtype, intp size) except? NULL:
        """Return zeroed working memory."""
        return self.read(np.zeros(size, dtype), dtype, size)

    cdef const double* doubles(self, array, intp size) except? NULL:
        return <const double*> self.read(array, np.float64, size)

    cdef const float* floats(self, array, intp size) except? NULL:
        return <const float*> self.read(array, np.float32, size)

    cdef const int* indices(self, array, intp size, intp limit) except? NULL:
        """Return integers that are known to be in `range(limit)`."""
        cdef const int* numbers = self.narrow(array, size)
        if not all_below(numbers, size, limit):
            raise ValueError(f"A kernel was given an index outside range({limit}).")
        return numbers

    cdef const int* narrow(self, array, intp size) except? NULL:
        if array.dtype != np.intc and size and not 0 <= array.min() <= array.max() <= INT_MAX:
            raise ValueError("A kernel was given an index that is negative or above 2**31 - 1.")
        return <const int*> self.read(array, np.intc, size)

    cdef Pattern pattern(self, matrix, intp start=0, intp stop=-1) except *:
        """Return the pattern of a CSR matrix, of which rows `start` to `stop` may be read."""
        cdef Pattern X
        cdef intp row, length, shortest = 0
        cdef bint is_sound
        if matrix.format != "csr":
            raise ValueError(f"A kernel needs a CSR matrix, not {matrix.format}.")
        X.n_rows, X.n_columns = matrix.shape
        X.n_entries, X.longest = len(matrix.indices), 0
        X.ends = self.narrow(matrix.indptr, X.n_rows + 1)
        X.columns = self.narrow(matrix.indices, X.n_entries)
        stop = X.n_rows if stop < 0 else stop
        if not 0 <= start <= stop <= X.n_rows:
            raise ValueError(f"A kernel was given rows outside range({X.n_rows}).")
        with nogil:
            for row in range(start, stop):
                length = <intp> X.ends[row + 1] - X.ends[row]
                shortest, X.longest = min(shortest, length), max(X.longest, length)
            is_sound = shortest == 0 and X.ends[start] >= 0 and X.ends[stop] <= X.n_entries
            is_sound = is_sound and all_below(
                X.columns + X.ends[start], X.ends[stop] - X.ends[start], X.n_columns
            )
        if not is_sound:
            raise ValueError("A kernel was given a sparse matrix with a broken indptr or indices.")
        return X


cdef bint is_ready(array, dtype) except -1:
    flags = array.flags
    return array.dtype == dtype and flags.c_contiguous and flags.aligned


cdef inline intp first_equal(const float* scores, int width, float value) noexcept nogil:
    cdef int i, place, first = width
    for i in range(width):
        place = i if scores[i] == value else width
        first = min(first, place)
    return first if first < width else 0


cdef inline void prefetch_row(const Pattern* X, const double* values, intp row) noexcept nogil:
    """Ask for a row's first 128 entries. Beyond these the processor sees what is coming."""
    cdef intp first = X.ends[row], size = min(X.ends[row + 1] - first, 128)
    prefetch(X.columns + first, size * sizeof(int))
    if values:
        prefetch(values + first, size * sizeof(double))


cdef inline double row_dot(
    const int* columns, const double* values, intp n, const double* vector
) noexcept nogil:
    """Return a sparse row times a vector. Two chains of sums keep the processor busy."""
    cdef double even = 0, odd = 0
    cdef intp i
    for i in range(0, n - 1, 2):
        even += values[i] * vector[columns[i]]
        odd += values[i + 1] * vector[columns[i + 1]]
    if n & 1:
        even += values[n - 1] * vector[columns[n - 1]]
    return even + odd


cdef inline void row_add(
    const int* columns, const double* values, intp n, double factor, double* vector
) noexcept nogil:
    """Add a multiple of a sparse row to a vector."""
    cdef intp i
    for i in range(n):
        vector[columns[i]] += factor * values[i]
