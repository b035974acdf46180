"""Compiled twins of the kernels in information.py."""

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


def _repeats(counts, by_label, ends, shares, own, rarity, sums, intp start, intp stop):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts)
    cdef const double* values = arrays.doubles(counts.data, X.n_entries)
    cdef const int* rows = arrays.indices(by_label, X.n_rows, X.n_rows)
    cdef const int* end = arrays.indices(ends[start : stop + 1], stop - start + 1, X.n_rows + 1)
    cdef const double* share = arrays.doubles(shares, X.n_rows)
    cdef const double* own_share = arrays.doubles(own, X.n_rows)
    cdef const double* weight = arrays.doubles(rarity, X.n_columns)
    cdef double* out = <double*> arrays.write(sums, np.float64, 4 * X.n_rows)
    cdef double* total = <double*> arrays.scratch(np.float64, X.n_columns)
    cdef double four[4]
    cdef double count, observed, expected, zero = 0
    cdef intp label, i, row, entry, first, last, word
    with nogil:
        for label in range(stop - start):
            memset(total, 0, X.n_columns * sizeof(double))
            for i in range(end[label], end[label + 1]):
                prefetch_row(&X, values, rows[min(i + 1, X.n_rows - 1)])
                first, last = X.ends[rows[i]], X.ends[rows[i] + 1]
                row_add(X.columns + first, values + first, last - first, share[rows[i]], total)
            for i in range(end[label], end[label + 1]):
                row, four[0], four[1], four[2], four[3] = rows[i], 0, 0, 0, 0
                for entry in range(X.ends[row], X.ends[row + 1]):
                    count, word = values[entry], X.columns[entry]
                    observed = count * max(count - 1, zero)
                    expected = count * (total[word] - own_share[row] * count)
                    four[0], four[1] = four[0] + observed, four[1] + observed * weight[word]
                    four[2], four[3] = four[2] + expected, four[3] + expected * weight[word]
                memcpy(out + 4 * row, four, sizeof(four))
