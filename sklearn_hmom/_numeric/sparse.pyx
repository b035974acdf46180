"""Compiled twins of the kernels in sparse.py."""

include "arrays.pxi"

from .sparse import padded_zeros, widened


def _float_row_sums(matrix, values):
    cdef Arrays arrays = Arrays()
    cdef intp n_rows = matrix.shape[0], n = len(values), row, first, size
    cdef const int* ends = arrays.indices(matrix.indptr, n_rows + 1, n + 1)
    cdef const float* singles = NULL
    cdef const double* doubles = NULL
    if values.dtype == np.float32:
        singles = arrays.floats(values, n)
    else:
        doubles = arrays.doubles(values, n)
    sums = np.empty(n_rows)
    cdef double* out = <double*> address(sums)
    with nogil:
        for row in range(n_rows):
            first, size = ends[row], ends[row + 1] - ends[row]
            if singles:
                out[row] = sum_floats(singles + first, size)
            else:
                out[row] = sum_doubles(doubles + first, size)
    return sums.astype(values.dtype, copy=False)


def rows_by_column(matrix):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(matrix)
    n_rows = np.zeros(X.n_columns, np.intp)
    cdef intp* out = <intp*> address(n_rows)
    cdef intp entry
    with nogil:
        for entry in range(X.ends[0], X.ends[X.n_rows]):
            out[X.columns[entry]] += 1
    return n_rows


cdef struct Term:
    # A matrix whose rows of one label form a chain: `heads` by label, `links` by row, 0 at the
    # end. Rows count from 1 there.
    Pattern X
    const double* values  # NULL if all are 1
    const double* weights
    int* heads
    int* links


def _totals_of_labels(matrices, labels, weights, intp n_labels, intp start, intp stop):
    cdef Arrays arrays = Arrays()
    cdef intp n_terms = len(matrices), width = matrices[0].shape[1], i, row, first, label, room = 0
    cdef Term* terms = <Term*> arrays.scratch(np.intp, n_terms * sizeof(Term))
    cdef Term* term
    cdef const int* label_of
    cdef const int* columns
    cdef intp last, entry, following
    cdef double weight
    if not 0 <= start <= stop <= n_labels or {each.shape[1] for each in matrices} != {width}:
        raise ValueError("The matrices differ in width, or the labels are out of range.")
    for i in range(n_terms):
        term = terms + i
        term.X = arrays.pattern(matrices[i])
        data = matrices[i].data
        if data.strides != (0,) or (data[:1] != 1).any():
            term.values = arrays.doubles(data, term.X.n_entries)
        term.weights = arrays.doubles(weights[i], term.X.n_rows)
        term.heads = <int*> arrays.scratch(np.intc, n_labels)
        term.links = <int*> arrays.scratch(np.intc, term.X.n_rows)
        label_of = arrays.indices(labels[i], term.X.n_rows, n_labels)
        for row in range(term.X.n_rows - 1, -1, -1):
            label = label_of[row]
            term.links[row], term.heads[label] = term.heads[label], <int> row + 1
            room += (start <= label < stop) * (term.X.ends[row + 1] - term.X.ends[row])

    cdef double* total = <double*> arrays.scratch(np.float64, width)
    cdef Cells cells = Cells(stop - start, min(room, (stop - start) * width))
    with nogil:
        for label in range(start, stop):
            for i in range(n_terms):
                term = terms + i
                row = term.heads[label] - 1
                while row >= 0:
                    following = term.links[row] - 1
                    if following >= 0:
                        prefetch_row(&term.X, term.values, following)
                    first, last = term.X.ends[row], term.X.ends[row + 1]
                    columns, weight = term.X.columns + first, term.weights[row]
                    if term.values:
                        row_add(columns, term.values + first, last - first, weight, total)
                    else:
                        for entry in range(last - first):
                            total[columns[entry]] += weight
                    row = following
            append_row(cells, total, width)
            memset(total, 0, width * sizeof(double))
    return cells.arrays()


def _filled_cells(table, intp start, intp stop):
    cdef Arrays arrays = Arrays()
    table = table[start:stop]
    cdef intp n_rows = len(table), width = table.shape[1], row
    cdef Cells cells = Cells(n_rows, n_rows * width)
    cdef const float* singles
    cdef const double* doubles
    if table.dtype == np.float32:
        singles = arrays.floats(table, n_rows * width)
        with nogil:
            for row in range(n_rows):
                append_row(cells, singles + row * width, width)
    else:
        doubles = arrays.doubles(table, n_rows * width)
        with nogil:
            for row in range(n_rows):
                append_row(cells, doubles + row * width, width)
    return cells.arrays()


def _transposed(table, intp start, intp stop):
    cdef Arrays arrays = Arrays()
    cdef intp n_rows = len(table), width = table.shape[1], tile, row, column
    if not 0 <= start <= stop <= width:
        raise ValueError(f"A kernel was given columns outside range({width}).")
    cdef const float* cells = arrays.floats(table, n_rows * width)
    transposed = np.empty((stop - start, n_rows), np.float32)
    cdef float* out = <float*> address(transposed)
    with nogil:
        for tile in range(0, n_rows, 64):
            for column in range(start, stop):
                for row in range(tile, min(tile + 64, n_rows)):
                    out[(column - start) * n_rows + row] = cells[row * width + column]
    return transposed


@cython.final
cdef class Cells:
    """The rows of a CSR array in the making."""

    cdef object held
    cdef double* values
    cdef int* columns
    cdef intp* lengths
    cdef intp n, n_rows

    def __cinit__(self, intp n_rows, intp room):
        # One spare place lets `append_row` write every cell, and keep it or not without a branch.
        self.held = np.empty(room + 1), np.empty(room + 1, np.intc), np.empty(n_rows, np.intp)
        self.values, self.columns = <double*> address(self.held[0]), <int*> address(self.held[1])
        self.lengths = <intp*> address(self.held[2])

    cdef arrays(self):
        """Give back the room that was not needed, and hand over the arrays."""
        for array in self.held[:2]:
            array.resize(self.n, refcheck=False)
        return self.held


cdef inline void append_row(Cells cells, const cython.floating* row, intp width) noexcept nogil:
    cdef double* values = cells.values + cells.n
    cdef int* columns = cells.columns + cells.n
    cdef intp column, n = 0
    for column in range(width):
        values[n], columns[n] = row[column], <int> column
        n += row[column] != 0
    cells.lengths[cells.n_rows] = n
    cells.n, cells.n_rows = cells.n + n, cells.n_rows + 1


def _multiply_rows(counts, table, out, intp start, intp stop):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(counts, start, stop)
    cdef intp width = table.shape[1], n_kept = out.shape[1], row, entry, first
    if width % LANES or n_kept > width:
        raise ValueError("The table must come from `padded_zeros`.")
    cdef const double* values = arrays.doubles(counts.data, X.n_entries)
    cdef const double* cells = arrays.doubles(table, X.n_columns * width)
    cdef double* sums = <double*> arrays.scratch(np.float64, width)
    cdef double* product = <double*> arrays.write(out, np.float64, X.n_rows * n_kept)
    with nogil:
        for row in range(start, stop):
            first = X.ends[row]
            for entry in range(first, X.ends[row + 1]):
                prefetch(cells + X.columns[entry] * width, width * sizeof(double))
            mix_doubles(
                cells, width, X.columns + first, values + first, X.ends[row + 1] - first, sums
            )
            memcpy(product + row * n_kept, sums, n_kept * sizeof(double))


def _transpose_columns(matrix, table, intp start, intp stop):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(matrix)
    cdef intp width = table.shape[1], row, entry
    cdef const double* values = arrays.doubles(matrix.data, X.n_entries)
    cdef bint is_single = table.dtype == np.float32
    cdef void* cells = arrays.write(
        table, np.float32 if is_single else np.float64, X.n_columns * width
    )
    with nogil:
        for row in range(min(X.n_rows, width)):
            for entry in range(X.ends[row], X.ends[row + 1]):
                if not start <= X.columns[entry] < stop:
                    continue
                if is_single:
                    (<float*> cells)[X.columns[entry] * width + row] = <float> values[entry]
                else:
                    (<double*> cells)[X.columns[entry] * width + row] = values[entry]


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
                if following >= 0:
                    prefetch_row(&X, values, following)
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


def _sparse_row_products(matrix):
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
