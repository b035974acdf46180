"""Compiled twins of the kernels in dirichlet.py."""

include "arrays.pxi"

cdef extern from "dirichlet.h" nogil:
    double digamma_double(double x)
    double exp_double(double x)

cdef double LEAST_EXPONENT = -200.0


cdef struct Table:
    const double* cells
    intp width


cdef Table read_table(Arrays arrays, table, intp n_words, intp n_topics) except *:
    cdef intp width = table.shape[1]
    if width % LANES or not 0 < n_topics <= width:
        raise ValueError("The table must come from `padded_zeros`, with a column for each topic.")
    return Table(arrays.doubles(table, n_words * width), width)


cdef inline void geometric_mean(const double* posterior, intp n, double* theta) noexcept nogil:
    cdef double largest, least = LEAST_EXPONENT
    cdef intp t
    for t in range(n):
        theta[t] = digamma_double(posterior[t])
    largest = theta[0]
    for t in range(n):
        largest = max(largest, theta[t])
    for t in range(n):
        theta[t] = max(theta[t] - largest, least)
    for t in range(n):
        theta[t] = exp_double(theta[t])


cdef inline void word_likelihoods(
    Table table, const int* words, intp n, const double* theta, double* out
) noexcept nogil:
    """`theta` is padded with zeros to the width of the table."""
    cdef intp i
    for i in range(n):
        out[i] = dot_doubles(table.cells + words[i] * table.width, theta, table.width)


def update_posteriors(counts, table, prior, start, intp n_plain, intp n_geometric):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts)
    cdef intp k = len(prior), row, first, n, step, i, t
    cdef Table topics = read_table(arrays, table, X.n_columns, k)
    cdef const double* values = arrays.doubles(counts.data, X.n_entries)
    cdef const double* alpha = arrays.doubles(prior, k)
    cdef double* theta = <double*> arrays.scratch(np.float64, topics.width)
    cdef double* sums = <double*> arrays.scratch(np.float64, topics.width)
    cdef double* shares = <double*> arrays.scratch(np.float64, X.longest)
    posteriors = np.array(start, dtype=np.float64, order="C")
    cdef double* posterior = <double*> arrays.write(posteriors, np.float64, X.n_rows * k)
    with nogil:
        for row in range(X.n_rows):
            first, n = X.ends[row], X.ends[row + 1] - X.ends[row]
            for step in range(n_plain + n_geometric):
                if step < n_plain:
                    memcpy(theta, posterior, k * sizeof(double))
                else:
                    geometric_mean(posterior, k, theta)
                word_likelihoods(topics, X.columns + first, n, theta, shares)
                for i in range(n):
                    shares[i] = values[first + i] / shares[i]
                mix_doubles(topics.cells, topics.width, X.columns + first, shares, n, sums)
                for t in range(k):
                    posterior[t] = alpha[t] + theta[t] * sums[t]
            posterior += k
    return posteriors


def geometric_means(posteriors):
    cdef Arrays arrays = Arrays()
    cdef intp n_rows = posteriors.shape[0], k = posteriors.shape[1], row
    cdef const double* posterior = arrays.doubles(posteriors, n_rows * k)
    means = np.empty((n_rows, k))
    cdef double* out = <double*> address(means)
    with nogil:
        for row in range(n_rows if k else 0):
            geometric_mean(posterior + row * k, k, out + row * k)
    return means


def entry_likelihoods(counts, table, theta):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts)
    cdef intp k = theta.shape[1], row, first
    cdef Table topics = read_table(arrays, table, X.n_columns, k)
    cdef const double* thetas = arrays.doubles(theta, X.n_rows * k)
    cdef double* padded = <double*> arrays.scratch(np.float64, topics.width)
    likelihoods = np.zeros(X.n_entries)
    cdef double* out = <double*> address(likelihoods)
    with nogil:
        for row in range(X.n_rows):
            first = X.ends[row]
            memcpy(padded, thetas + row * k, k * sizeof(double))
            word_likelihoods(
                topics, X.columns + first, X.ends[row + 1] - first, padded, out + first
            )
    return likelihoods


def allot_words(counts, table, theta, weights):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts)
    cdef intp k = theta.shape[1], row, first, n, i, t, word
    cdef Table topics = read_table(arrays, table, X.n_columns, k)
    cdef const double* values = arrays.doubles(counts.data, X.n_entries)
    cdef const double* thetas = arrays.doubles(theta, X.n_rows * k)
    cdef const double* weight = arrays.doubles(weights, X.n_rows)
    cdef double* padded = <double*> arrays.scratch(np.float64, topics.width)
    cdef double* shares = <double*> arrays.scratch(np.float64, X.longest)
    totals = np.zeros((X.n_columns, k))
    cdef double* cells = <double*> address(totals)
    cdef double* total
    cdef double share
    with nogil:
        for row in range(X.n_rows):
            first, n = X.ends[row], X.ends[row + 1] - X.ends[row]
            memcpy(padded, thetas + row * k, k * sizeof(double))
            word_likelihoods(topics, X.columns + first, n, padded, shares)
            for i in range(n):
                total = cells + X.columns[first + i] * k
                share = weight[row] * values[first + i] / shares[i]
                for t in range(k):
                    total[t] += share * padded[t]
        for word in range(X.n_columns):
            for t in range(k):
                cells[word * k + t] *= topics.cells[word * topics.width + t]
    return totals
