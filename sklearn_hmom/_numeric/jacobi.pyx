"""The compiled twin of the kernel in jacobi.py."""

include "arrays.pxi"

from libc.math cimport atan2, cos, fabs, sin


cdef inline void rotate(double* first, double* second, intp n, double c, double s) noexcept nogil:
    cdef intp i
    cdef double x, y
    for i in range(n):
        x, y = first[i], second[i]
        first[i], second[i] = c * x + s * y, c * y - s * x


def _rotate_pairs(stack, axes, firsts, seconds, double negligible, double tolerance):
    cdef Arrays arrays = Arrays()
    cdef intp size = len(stack), depth = stack.shape[2], n_pairs = len(firsts), pair, a, b, i
    cdef intp stride = size * depth
    cdef double* H = <double*> arrays.write(stack, np.float64, size * stride)
    cdef double* O = <double*> arrays.write(axes, np.float64, size * size)
    cdef const int* first = arrays.indices(firsts, n_pairs, size)
    cdef const int* second = arrays.indices(seconds, n_pairs, size)
    cdef double* cosines = <double*> arrays.scratch(np.float64, n_pairs)
    cdef double* sines = <double*> arrays.scratch(np.float64, n_pairs)
    cdef double* row
    cdef double f, h, ff, fh, hh, angle, largest = 0
    with nogil:
        for pair in range(n_pairs):
            a, b = first[pair], second[pair]
            ff = fh = hh = 0
            for i in range(depth):
                f = H[a * stride + a * depth + i] - H[b * stride + b * depth + i]
                h = 2 * H[a * stride + b * depth + i]
                ff, fh, hh = ff + f * f, fh + f * h, hh + h * h
            angle = atan2(2 * fh, ff - hh) / 4 if hh > negligible else 0
            largest = max(largest, fabs(angle))
            if fabs(angle) > tolerance:
                cosines[pair], sines[pair] = cos(angle), sin(angle)
                rotate(H + a * stride, H + b * stride, stride, cosines[pair], sines[pair])
                rotate(O + a * size, O + b * size, size, cosines[pair], sines[pair])
        for i in range(size):
            row = H + i * stride
            for pair in range(n_pairs):
                if sines[pair]:
                    a, b = first[pair], second[pair]
                    rotate(row + a * depth, row + b * depth, depth, cosines[pair], sines[pair])
    return largest
