"""Compiled twins of the kernels in sparse.py."""

include "arrays.pxi"

from .sparse import padded_zeros, widened


def _dense_totals(counts, labels, weights, intp n_labels):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts)
    cdef const double* values = arrays.doubles(counts.data, X.n_entries)
    cdef const double* weight = arrays.doubles(weights, X.n_rows)
    cdef const int* label = arrays.indices(labels, X.n_rows, n_labels)
    totals = np.zeros((n_labels, X.n_columns))
    cdef double* cells = <double*> address(totals)
    cdef double* total
    cdef double factor
    cdef intp row, entry
    with nogil:
        for row in range(X.n_rows):
            total, factor = cells + label[row] * X.n_columns, weight[row]
            for entry in range(X.ends[row], X.ends[row + 1]):
                total[X.columns[entry]] += factor * values[entry]
    return totals


def _positive_cells(totals):
    cdef Arrays arrays = Arrays()
    cdef intp n_rows = totals.shape[0], n_columns = totals.shape[1], row, column, cell, n = 0
    cdef const double* cells = arrays.doubles(totals, n_rows * n_columns)
    with nogil:
        for cell in range(n_rows * n_columns):
            n += cells[cell] > 0
    if n > INT_MAX:
        raise MemoryError("The table has more than 2**31 - 1 entries. Use fewer clusters.")
    # One spare place lets the loop write every cell, and keep it or not without a branch.
    data, indices, indptr = np.empty(n + 1), np.empty(n + 1, np.intc), np.zeros(n_rows + 1, np.intc)
    cdef double* values = <double*> address(data)
    cdef int* columns = <int*> address(indices)
    cdef int* ends = <int*> address(indptr)
    with nogil:
        n = 0
        for row in range(n_rows):
            for column in range(n_columns):
                values[n], columns[n] = cells[column], <int> column
                n += cells[column] > 0
            cells += n_columns
            ends[row + 1] = <int> n
    return data[:n], indices[:n], indptr


def table_product(counts, table, intp n_kept):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts)
    cdef intp width = table.shape[1], row, first
    if width % LANES or not 0 <= n_kept <= width:
        raise ValueError("The table must come from `padded_zeros`.")
    cdef const double* values = arrays.doubles(counts.data, X.n_entries)
    cdef const double* cells = arrays.doubles(table, X.n_columns * width)
    cdef double* sums = <double*> arrays.scratch(np.float64, width)
    product = np.empty((X.n_rows, n_kept))
    cdef double* out = <double*> address(product)
    with nogil:
        for row in range(X.n_rows):
            first = X.ends[row]
            mix_doubles(
                cells, width, X.columns + first, values + first, X.ends[row + 1] - first, sums
            )
            memcpy(out + row * n_kept, sums, n_kept * sizeof(double))
    return product


def gram_product(counts, weights, vector):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts)
    cdef const double* values = arrays.doubles(counts.data, X.n_entries)
    cdef const double* weight = arrays.doubles(weights, X.n_rows)
    cdef const double* given = arrays.doubles(vector, X.n_columns)
    product = np.zeros(X.n_columns)
    cdef double* out = <double*> address(product)
    cdef double along
    cdef intp row, first, size
    with nogil:
        for row in range(X.n_rows):
            first, size = X.ends[row], X.ends[row + 1] - X.ends[row]
            along = row_dot(X.columns + first, values + first, size, given)
            row_add(X.columns + first, values + first, size, weight[row] * along, out)
    return product


def descend(counts, split_nodes, log_odds, bias, double tie):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts), rules = arrays.pattern(log_odds)
    if rules.n_columns != X.n_columns or X.n_rows > INT_MAX:
        raise ValueError("The documents do not match the tree.")
    cdef intp n_nodes = 2 * rules.n_rows + 1, split, entry, first, side
    cdef const double* values = arrays.doubles(counts.data, X.n_entries)
    cdef const double* odds = arrays.doubles(log_odds.data, rules.n_entries)
    cdef const double* biases = arrays.doubles(bias, rules.n_rows)
    cdef const int* divided = arrays.indices(split_nodes, rules.n_rows, n_nodes)
    cdef double* vector = <double*> arrays.scratch(np.float64, X.n_columns)
    # The rows of each node form a chain: `heads` by node, `links` by row, and -1 at the end.
    cdef int* heads = <int*> arrays.write(np.full(n_nodes, -1, np.intc), np.intc, n_nodes)
    cdef int* links = <int*> arrays.scratch(np.intc, X.n_rows)
    leaves = np.zeros(X.n_rows, np.intp)
    cdef intp* leaf = <intp*> address(leaves)
    cdef int row, following
    with nogil:
        for row in range(<int> X.n_rows):
            links[row], heads[0] = heads[0], row
        for split in range(rules.n_rows):
            row, heads[divided[split]] = heads[divided[split]], -1
            if row < 0:
                continue
            for entry in range(rules.ends[split], rules.ends[split + 1]):
                vector[rules.columns[entry]] = odds[entry]
            while row >= 0:
                first, following = X.ends[row], links[row]
                side = biases[split] + row_dot(
                    X.columns + first, values + first, X.ends[row + 1] - first, vector
                ) > tie
                leaf[row] = 2 * split + 1 + side
                links[row], heads[leaf[row]] = heads[leaf[row]], row
                row = following
            for entry in range(rules.ends[split], rules.ends[split + 1]):
                vector[rules.columns[entry]] = 0
    return leaves


def gram_products(counts, weights, vectors):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts)
    table = widened(vectors)
    products = padded_zeros(X.n_columns, table.shape[1], np.float64)
    cdef intp width = table.shape[1], row, entry, first, j
    cdef const double* values = arrays.doubles(counts.data, X.n_entries)
    cdef const double* weight = arrays.doubles(weights, X.n_rows)
    cdef const double* given = arrays.doubles(table, X.n_columns * width)
    cdef double* along = <double*> arrays.scratch(np.float64, width)
    cdef double* out = <double*> address(products)
    cdef double* target
    cdef double factor
    with nogil:
        for row in range(X.n_rows):
            first = X.ends[row]
            mix_doubles(
                given, width, X.columns + first, values + first, X.ends[row + 1] - first, along
            )
            for entry in range(first, X.ends[row + 1]):
                target, factor = out + X.columns[entry] * width, weight[row] * values[entry]
                for j in range(width):
                    target[j] += factor * along[j]
    return products[:, : vectors.shape[1]]


def row_products(matrix):
    cdef Arrays arrays = Arrays()
    by_column = matrix.T.tocsr()
    cdef Pattern X = arrays.pattern(by_column)
    cdef const double* values = arrays.doubles(by_column.data, X.n_entries)
    products = np.zeros((X.n_columns, X.n_columns))
    cdef double* out = <double*> address(products)
    cdef intp column, entry, a, b, n = X.n_columns
    with nogil:
        for column in range(X.n_rows):
            for entry in range(X.ends[column], X.ends[column + 1]):
                row_add(
                    X.columns + entry, values + entry, X.ends[column + 1] - entry, values[entry],
                    out + X.columns[entry] * n,
                )
        for a in range(n):
            for b in range(a):
                out[a * n + b] = out[b * n + a]
    return products
