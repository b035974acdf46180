"""Split one node of a tree in one call: the twin of _moments/split.py, which explains the steps.

That file reads a whole level a dozen times. Here a node's documents and vectors stay in the
processor's cache, and threads take different nodes.
"""

include "arrays.pxi"
include "node_rows.pxi"
include "node_lanczos.pxi"

from libc.math cimport M_PI, atan2, cos, log, sin

from .sharing import share_work

cdef enum:
    LEFT, RIGHT, DROPPED
    N_VECTORS = N_BASIS + 9  # of working memory


cdef struct Settings:
    bint balanced, has_counts
    int n_passes, n_steps
    double smoothing, rank_tolerance, tie, max_rows


@cython.final
cdef class Node:
    """Documents to divide. `split` sets the public attributes."""

    cdef Rows X
    cdef char* sides
    cdef intp n_words
    cdef Node parent  # until this node has copied its rows
    cdef char side
    cdef readonly double gain, bias
    cdef readonly object words, log_odds, sizes, masses

    def __dealloc__(self):
        PyMem_RawFree(self.X.documents)
        PyMem_RawFree(self.sides)

    def child(self, char side):
        """Return the left or right part of a node that has been split."""
        if self.sizes is None:
            raise ValueError("Split a node before asking for its children.")
        cdef Node child = Node()
        child.parent, child.side, child.n_words = self, side, self.n_words
        return child

    def split(self, dict options, noise):
        """Find the split. `options` has the fields of `Settings`; `noise` is by word."""
        cdef Arrays arrays = Arrays()
        cdef Settings settings = options
        cdef const double* start = arrays.doubles(noise, self.n_words)
        if self.sides or not (self.X.documents or self.parent is not None):
            raise ValueError("A node comes from `root` or `child`, and is split once.")
        if not 0 < settings.n_steps < N_BASIS:
            raise ValueError(f"A node takes from 1 to {N_BASIS - 1} Lanczos steps.")
        cdef double* memory = NULL
        cdef double sizes[2]
        cdef double masses[2]
        cdef intp n
        try:
            with nogil:
                if self.parent is not None:
                    select(&self.parent.X, self.parent.sides, self.side, &self.X)
                n = self.X.n_columns
                self.sides = <char*> allocate(self.X.n_rows)
                memory = <double*> allocate((N_VECTORS + 1) * n * sizeof(double))
                self.bias = sampled_rule(&self.X, &settings, start, self.sides, memory, memory + n)
                reassign(&self.X, &settings, self.bias, self.sides, memory, memory + n, sizes)
                self.gain = gain(memory + n, n, masses, memory + 3 * n)
            self.words, self.log_odds = np.empty(n, np.intc), np.empty(n)
            memcpy(address(self.words), self.X.words, n * sizeof(int))
            memcpy(address(self.log_odds), memory, n * sizeof(double))
        finally:
            PyMem_RawFree(memory)
        self.parent, self.sizes, self.masses = None, (sizes[0], sizes[1]), (masses[0], masses[1])


def root(blocks, intp n_words):
    """Return the node of all documents in some `LevelBlock`s, shortest first within each."""
    cdef Node node = Node()
    rows = np.cumsum([0, *(each.counts.shape[0] for each in blocks)])
    entries = np.cumsum([0, *(each.counts.nnz for each in blocks)])
    n_rows, n_entries = rows.max(), entries.max()
    if n_entries > INT_MAX or {each.counts.shape[1] for each in blocks} != {n_words}:
        raise ValueError("The blocks are too large for one node, or differ in width.")
    reserve(&node.X, n_rows, n_entries, n_words)
    node.X.n_rows, node.X.n_columns, node.n_words = n_rows, n_words, n_words
    cdef intp i
    for i in range(n_words):
        node.X.words[i] = <int> i
    list(share_work(lambda i: copy_block(node, blocks[i], rows[i], entries[i]), range(len(blocks))))
    return node


cdef copy_block(Node node, each, intp row, intp entry):
    """Write a block into a node, from this row and entry on."""
    cdef Arrays arrays = Arrays()
    cdef Pattern block = arrays.pattern(each.counts)
    cdef const double* values = arrays.doubles(each.counts.data, block.n_entries)
    table = np.column_stack([*each.weights, each.sizes, each.masses, each.ranks])
    cdef const Document* documents = <const Document*> arrays.doubles(table, 6 * block.n_rows)
    cdef const int* order = arrays.indices(each.shortest_first(), block.n_rows, block.n_rows)
    cdef intp i, first, size
    with nogil:
        for i in range(block.n_rows):
            first, size = block.ends[order[i]], block.ends[order[i] + 1] - block.ends[order[i]]
            put(
                &node.X, row + i, entry, documents + order[i], block.columns + first,
                values + first, size,
            )
            entry += size


cdef double sampled_rule(
    const Rows* X, const Settings* settings, const double* noise, char* marks, double* log_odds,
    double* work,
) except? -1 nogil:
    """Like `moment_rule`, but from about `max_rows` documents. Other words get log-odds of 0."""
    if X.n_rows <= settings.max_rows:
        return moment_rule(X, settings, noise, log_odds, work)
    cdef Rows sample
    cdef intp i, found = 0
    cdef double bias
    for i in range(X.n_rows):
        marks[i] = X.documents[i].rank * X.n_rows < settings.max_rows
    sample.documents = NULL
    try:
        select(X, marks, True, &sample)
        bias = moment_rule(&sample, settings, noise, log_odds, work)
        memcpy(work, log_odds, sample.n_columns * sizeof(double))
        sample.words[sample.n_columns] = -1
        for i in range(X.n_columns):
            log_odds[i] = work[found] if sample.words[found] == X.words[i] else 0
            found += sample.words[found] == X.words[i]
    finally:
        PyMem_RawFree(sample.documents)
    return bias


cdef double moment_rule(
    const Rows* X, const Settings* settings, const double* noise, double* log_odds, double* work
) noexcept nogil:
    """Write the log-odds of each column, and return the bias."""
    cdef intp n = X.n_columns
    cdef double weights[2]
    pseudo_centers(X, settings, noise, work, weights, work + 2 * n, work + 3 * n)
    fill_log_odds(work, work + 2 * n, n, settings.smoothing, log_odds)
    return 0 if settings.n_passes else log(max(weights[1], 1e-300)) - log(max(weights[0], 1e-300))


cdef void reassign(
    const Rows* X, const Settings* settings, double bias, char* sides, double* log_odds,
    double* counts, double* sizes,
) noexcept nogil:
    """Count both sides, and again by their own log-odds. Three spare vectors follow `counts`."""
    cdef intp n = X.n_columns, i, _
    cdef double* work = counts + 2 * n
    memset(counts, 0, 2 * n * sizeof(double))
    memset(sides, DROPPED, X.n_rows)
    move_rows(X, log_odds, bias, settings.tie, sides, counts, sizes)
    for _ in range(settings.n_passes):
        for i in range(n):
            work[i], work[n + i] = counts[i], counts[n + i]
            work[2 * n + i] = counts[i] + counts[n + i]
        for i in range(3):
            normalize(work + i * n, n)
        fill_log_odds(work, work + 2 * n, n, settings.smoothing, log_odds)
        if not move_rows(X, log_odds, bias, settings.tie, sides, counts, sizes):
            break


cdef void pseudo_centers(
    const Rows* X, const Settings* settings, const double* noise, double* centers, double* weights,
    double* m1, double* work,
) noexcept nogil:
    """Write two distributions and their weights, the heavier first, and M1."""
    cdef intp n = X.n_columns, i, row, n_used = 0
    cdef double* scale = work
    cdef double* self_pairs = work + n
    cdef double* self_triples = work + 2 * n
    cdef double* guess = work + 3 * n
    cdef double* start = work + 5 * n
    cdef double* basis = work + 6 * n
    memset(basis, 0, 4 * n * sizeof(double))
    for row in range(X.n_rows):
        add_row4(X, row, <const double*> (X.documents + row), basis)
    for i in range(n):
        m1[i], self_triples[i] = basis[4 * i], basis[4 * i + 2]
        self_pairs[i] = basis[4 * i + 1] * settings.has_counts
        n_used += m1[i] > 0
    normalize(m1, n)
    cdef double floor = 1.0 / max(n_used, 1)
    for i in range(n):
        scale[i] = 1 / sqrt(m1[i] + floor) if settings.balanced else 1
    for i in range(n):
        guess[i] = m1[i] * scale[i]
        start[i] = guess[i] * noise[X.words[i]]

    cdef ScaledM2 m2 = ScaledM2(X, scale, self_pairs, work + 4 * n)
    cdef double values[2]
    if settings.n_passes:
        leading_pairs(&m2, guess, start, settings.n_steps, 1, basis, values, centers)
    else:
        leading_pairs(&m2, start, guess, settings.n_steps, settings.n_steps, basis, values, centers)
    if not (values[0] > 0 and values[1] > settings.rank_tolerance * values[0]):
        memset(centers, 0, 2 * n * sizeof(double))
        weights[0] = weights[1] = 0
        return

    cdef double* u = centers
    cdef double* v = centers + n
    cdef double u_root = sqrt(values[0]), v_root = sqrt(values[1])
    cdef double u_mean = dot_doubles(u, guess, n) / u_root
    cdef double v_mean = dot_doubles(v, guess, n) / v_root
    cdef double angle = best_angle(
        &m2, u, v, 1 / u_root, 1 / v_root, self_triples, settings.has_counts, basis,
        atan2(v_mean, u_mean) + M_PI / 4,
    )
    cdef double c = cos(angle), s = sin(angle), zero = 0, a, b
    cdef double first = c * u_mean + s * v_mean, second = c * v_mean - s * u_mean
    cdef double first_sign = -1 if first < 0 else 1, second_sign = -1 if second < 0 else 1
    for i in range(n):
        a, b = u[i] * u_root / scale[i], v[i] * v_root / scale[i]
        u[i] = max(first_sign * (c * a + s * b), zero)
        v[i] = max(second_sign * (c * b - s * a), zero)
    normalize(u, n)
    normalize(v, n)
    weights[0], weights[1] = first * first, second * second
    normalize(weights, 2)

    # Between equal weights, the side with the earlier words goes left.
    cdef double excess = weights[1] - weights[0]
    if fabs(excess) <= 1e-9:
        excess = 0
        for i in range(n):
            excess += (u[i] - v[i]) * X.words[i]
    if excess > 0:
        weights[0], weights[1] = weights[1], weights[0]
        for i in range(n):
            u[i], v[i] = v[i], u[i]


cdef double best_angle(
    const ScaledM2* m2, const double* u, const double* v, double u_factor, double v_factor,
    const double* self_triples, bint has_counts, double* work, double without_triples,
) noexcept nogil:
    """Return the rotation that best diagonalizes the slices of M3, whitened by u and v."""
    cdef const Rows* X = m2.X
    cdef intp n = X.n_columns, i, row
    cdef double* forms = work  # by word: the whitener's a and b, a² - b² and 2ab
    cdef double* sums = work + 4 * n
    cdef double along[4]
    cdef double a, b, f, h, weight, a_overlap, b_overlap, ff = 0, fh = 0, hh = 0
    for i in range(n):
        a, b = u[i] * u_factor * m2.scale[i], v[i] * v_factor * m2.scale[i]
        forms[4 * i], forms[4 * i + 1] = a, b
        forms[4 * i + 2], forms[4 * i + 3] = a * a - b * b, 2 * a * b
    memset(sums, 0, 4 * n * sizeof(double))
    for row in range(X.n_rows):
        dot_row4(X, row, forms, along)
        a, b, weight = along[0], along[1], X.documents[row].weights[2]
        along[0], along[1] = weight * a, weight * b
        along[2] = weight * (a * a - b * b - has_counts * along[2])
        along[3] = weight * (2 * a * b - has_counts * along[3])
        add_row4(X, row, along, sums)
    for i in range(n):
        a, b = forms[4 * i], forms[4 * i + 1]
        a_overlap = has_counts * (sums[4 * i] - self_triples[i] * a)
        b_overlap = has_counts * (sums[4 * i + 1] - self_triples[i] * b)
        f = (sums[4 * i + 2] - 2 * (a * a_overlap - b * b_overlap)) * m2.scale[i]
        h = (sums[4 * i + 3] - 2 * (a * b_overlap + b * a_overlap)) * m2.scale[i]
        ff, fh, hh = ff + f * f, fh + f * h, hh + h * h
    return atan2(2 * fh, ff - hh) / 4 if ff + hh > 0 else without_triples


cdef void fill_log_odds(
    const double* centers, const double* background, intp n, double smoothing, double* out
) noexcept nogil:
    cdef double odds = smoothing / (1 - smoothing), floor
    cdef intp i
    for i in range(n):
        floor = odds * background[i] + 1e-300
        out[i] = log_double((centers[n + i] + floor) / (centers[i] + floor))


cdef bint move_rows(
    const Rows* X, const double* log_odds, double bias, double tie, char* sides, double* counts,
    double* sizes,
) noexcept nogil:
    """Put each row on its side, with its words in `counts`, and tell whether any has moved."""
    cdef intp n = X.n_columns, row, side, i
    cdef bint has_moved = False
    cdef bint has_words[2]
    cdef double zero = 0
    sizes[0] = sizes[1] = has_words[0] = has_words[1] = 0
    for row in range(X.n_rows):
        if not X.documents[row].size > 0:
            continue
        side = dot_row(X, row, log_odds) + bias > tie
        sizes[side] += X.documents[row].size
        has_words[side] |= X.ends[row + 1] > X.ends[row]
        if side != sides[row]:
            add_row(X, row, X.documents[row].mass, counts + side * n)
            if sides[row] != DROPPED:
                add_row(X, row, -X.documents[row].mass, counts + sides[row] * n)
            sides[row], has_moved = <char> side, True
    for side in range(2):  # taking rows out leaves rounding errors behind
        for i in range(side * n, side * n + n):
            counts[i] = max(counts[i], zero) * has_words[side]
    return has_moved


cdef double gain(const double* counts, intp n, double* masses, double* work) noexcept nogil:
    """Return the log-likelihood that a split gains, and write the mass of each side."""
    masses[0], masses[1] = sum_doubles(counts, n), sum_doubles(counts + n, n)
    if masses[0] == 0 or masses[1] == 0:
        return 0
    return entropy_lost(counts, n, work) - entropy_lost(masses, 1, work)


cdef double entropy_lost(const double* counts, intp n, double* work) noexcept nogil:
    cdef intp i
    cdef double share
    for i in range(n):
        share = 1 / (counts[i] + counts[n + i] + 1e-300)
        work[i] = log_double(counts[i] * share + 1e-300)
        work[n + i] = log_double(counts[n + i] * share + 1e-300)
    return dot_doubles(counts, work, 2 * n)


cdef void normalize(double* values, intp n) noexcept nogil:
    cdef double total = sum_doubles(values, n)
    cdef double factor = 1 / total if total > 0 else 0
    cdef intp i
    for i in range(n):
        values[i] *= factor
