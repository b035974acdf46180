"""The compiled twin of the kernel in information.py."""

include "arrays.pxi"


def total_information(uses, priors):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(uses)
    cdef const double* counts = arrays.doubles(uses.data, X.n_entries)
    cdef const double* prior = arrays.doubles(priors, X.n_rows)
    cdef double* spread = <double*> arrays.scratch(np.float64, X.n_columns)
    cdef double* ratios = <double*> arrays.scratch(np.float64, X.longest)
    totals = np.zeros(X.n_columns), np.zeros(X.n_columns)
    cdef double* nats = <double*> address(totals[0])
    cdef double* n_documents = <double*> address(totals[1])
    cdef intp cluster, i, first, size, word
    cdef double own, one = 1
    with nogil:
        for i in range(X.ends[0], X.ends[X.n_rows]):
            n_documents[X.columns[i]] += counts[i]
            spread[X.columns[i]] += min(counts[i], one)
        for cluster in range(X.n_rows):
            first, size = X.ends[cluster], X.ends[cluster + 1] - X.ends[cluster]
            for i in range(size):
                word, own = X.columns[first + i], min(counts[first + i], one)
                ratios[i] = (counts[first + i] - own + spread[word] * prior[cluster]) / (
                    (n_documents[word] - own + spread[word]) * prior[cluster]
                )
            for i in range(size):
                ratios[i] = counts[first + i] * log_double(ratios[i])
            row_add(X.columns + first, ratios, size, 1, nats)
    return totals
