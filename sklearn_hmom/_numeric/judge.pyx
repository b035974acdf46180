"""Compiled twins of the kernels in judge.py."""

include "arrays.pxi"

from .judge import RESIDUE

cdef float NEVER = -1e30  # the score of a cluster that is out of the running

# Each step is taken for a batch of rows before the next, so that the processor can overlap them.
cdef enum:
    BATCH_ROWS = 16
    BATCH_ENTRIES = 1024


def _move(by_word, documents, weights, old, new, intp start, intp stop):
    cdef Arrays arrays = Arrays()
    cdef Pattern X = arrays.pattern(documents)
    cdef intp width = by_word.shape[1], row, entry
    cdef float* counts = <float*> arrays.write(by_word, np.float32, X.n_columns * width)
    cdef const float* values = arrays.floats(documents.data, X.n_entries)
    cdef const double* weight = arrays.doubles(weights, X.n_rows)
    cdef const int* target = arrays.indices(new, X.n_rows, width)
    cdef const int* source = NULL
    if old is not None:
        source = arrays.indices(old, X.n_rows, width)
    cdef float amount, left, factor, residue = RESIDUE
    cdef float* cells
    cdef intp first, last
    with nogil:
        for row in range(X.n_rows):
            if source and source[row] == target[row]:
                continue
            first = first_from(X.columns, X.ends[row], X.ends[row + 1], start)
            last = first_from(X.columns, first, X.ends[row + 1], stop)
            cells, factor = counts + target[row], <float> weight[row]
            for entry in range(first, last):
                cells[X.columns[entry] * width] += factor * values[entry]
            if source:
                cells = counts + source[row]
                for entry in range(first, last):
                    amount = factor * values[entry]
                    left = cells[X.columns[entry] * width] - amount
                    cells[X.columns[entry] * width] = left * (left > residue * amount)


cdef inline intp first_from(const int* columns, intp first, intp last, intp word) noexcept nogil:
    """Return the first of some sorted entries whose column is at least `word`, or `last`."""
    if first == last or columns[first] >= word:
        return first
    if columns[last - 1] < word:
        return last
    cdef int n_before = 0, limit = <int> word
    cdef intp entry
    for entry in range(first, last):  # with vector instructions, this beats bisection
        n_before += columns[entry] < limit
    return first + n_before


def _fill_logs(logs, counts, per_count, rarity, intp start, intp stop):
    cdef Arrays arrays = Arrays()
    logs, counts, rarity = logs[start:stop], counts[start:stop], rarity[start:stop]
    cdef intp n_words = counts.shape[0], width = counts.shape[1], word, cluster
    cdef float* out = <float*> arrays.write(logs, np.float32, n_words * width)
    cdef const float* count = arrays.floats(counts, n_words * width)
    cdef const float* by_cluster = arrays.floats(per_count, width)
    cdef const float* by_word = arrays.floats(rarity, n_words)
    cdef float factor
    with nogil:
        for word in range(n_words):
            factor = by_word[word]
            for cluster in range(width):
                out[cluster] = log_float(1 + count[cluster] * by_cluster[cluster] * factor)
            out, count = out + width, count + width


cdef struct Table:
    # Counts and their logarithms by word: dense if `cells.ends` is NULL.
    intp width
    Pattern cells
    const float* counts
    const float* logs


cdef Table open_table(Arrays arrays, counts, logs, intp n_words, intp n_clusters) except *:
    cdef Table table
    cdef intp size
    memset(&table, 0, sizeof(table))
    table.width = (n_clusters + LANES - 1) // LANES * LANES
    if isinstance(counts, np.ndarray):
        size = n_words * table.width
    elif counts.shape == (n_words, n_clusters):
        table.cells = arrays.pattern(counts)
        counts, logs, size = counts.data, logs.data, table.cells.n_entries
    else:
        raise ValueError("The table of counts does not match the documents and clusters.")
    table.counts, table.logs = arrays.floats(counts, size), arrays.floats(logs, size)
    return table


cdef inline void look_up(
    const Table* table, const int* words, const float* values, intp n, intp own, float share,
    const float* rarity, float per_count, float* scores, float* others,
) noexcept nogil:
    """Sum the logarithms over a document's words.

    `others` gets each word's count in the rest of the own cluster, over its pseudo-count.
    """
    cdef intp i, cell
    cdef float count
    if not table.cells.ends:
        if table.width > 2 * LANES:  # a narrow table is mostly in the cache already
            for i in range(n):
                prefetch(table.counts + words[i] * table.width + own, 1)
        mix_floats(table.logs, table.width, words, values, n, scores)
        for i in range(n):
            count = table.counts[words[i] * table.width + own]
            others[i] = (count - share * values[i]) * rarity[words[i]] * per_count
        return
    memset(scores, 0, table.width * sizeof(float))
    for i in range(n):
        count = 0
        for cell in range(table.cells.ends[words[i]], table.cells.ends[words[i] + 1]):
            scores[table.cells.columns[cell]] += values[i] * table.logs[cell]
            count = table.counts[cell] if table.cells.columns[cell] == own else count
        others[i] = (count - share * values[i]) * rarity[words[i]] * per_count


def _choose(judge, rows, tempering, best, figures, intp start, intp stop):
    cdef Arrays arrays = Arrays()
    words = judge.words
    cdef intp n = len(rows), k = len(judge.masses), i, lowest = INT_MAX, highest = -1
    if not 0 <= start <= stop <= n:
        raise ValueError(f"A kernel was given rows outside range({n}).")
    cdef const int* chosen = arrays.indices(rows, n, words.documents.shape[0])
    for i in range(start, stop):
        lowest, highest = min(lowest, chosen[i]), max(highest, chosen[i])
    cdef Pattern X = arrays.pattern(words.documents, min(lowest, highest + 1), highest + 1)
    cdef Table table = open_table(arrays, words.by_word, judge.logs, X.n_columns, k)
    cdef intp width = table.width
    cdef const float* values = arrays.floats(words.documents.data, X.n_entries)
    cdef const int* labels = arrays.indices(words.labels, X.n_rows, k)
    cdef const double* lengths = arrays.doubles(words.lengths, X.n_rows)
    cdef const double* weights = arrays.doubles(words.weights, X.n_rows)
    cdef const double* shares = arrays.doubles(judge.shares, X.n_rows)
    cdef const double* mass = arrays.doubles(judge.masses, k)
    cdef const float* rarity = arrays.floats(judge.rarity, X.n_columns)
    cdef const float* per_count = arrays.floats(judge.per_count, width)
    cdef const float* cost = arrays.floats(judge.costs, width)
    cdef const float* running = arrays.floats(judge.running, width)
    cdef float n_running = <float> sum_floats(running, width)
    cdef float* handicap = <float*> arrays.scratch(
        np.float32, (2 + BATCH_ROWS) * width + BATCH_ENTRIES + X.longest + 1
    )
    cdef float* odds = handicap + width
    cdef float* batch_scores = odds + width
    cdef float* batch_others = batch_scores + BATCH_ROWS * width

    cdef intp* winners = <intp*> arrays.write(best, np.intp, n)
    cdef float* tops = <float*> arrays.write(figures, np.float32, 3 * n)
    cdef float* leads = tops + n
    cdef float* margins = leads + n
    totals = None if tempering is None else np.zeros((k, k))
    cdef double* overlap = NULL if tempering is None else <double*> address(totals)
    cdef const double* factors = NULL
    if tempering is not None:
        factors = arrays.doubles(tempering, n)

    cdef intp j, row, own, size, winner, end
    cdef const int* word
    cdef const float* value
    cdef float* scores
    cdef float* others
    cdef float length, share, top, factor, zero = 0
    with nogil:
        for j in range(width):
            handicap[j] = NEVER * (1 - running[j])
        while start < stop:
            # The own cluster without each document: its words, and after them its mass.
            end, others = start, batch_others
            while end < min(stop, start + BATCH_ROWS) and others - batch_others < BATCH_ENTRIES:
                row, scores = chosen[end], batch_scores + (end - start) * width
                own, length, share = labels[row], <float> lengths[row], <float> shares[row]
                word, value = X.columns + X.ends[row], values + X.ends[row]
                size, factor = X.ends[row + 1] - X.ends[row], per_count[own]
                look_up(&table, word, value, size, own, share, rarity, factor, scores, others)
                others[size] = <float> (mass[own] - shares[row] * lengths[row]) * factor
                for j in range(width):
                    scores[j] += handicap[j] - length * cost[j]
                end, others = end + 1, others + size + 1
            for j in range(others - batch_others):
                batch_others[j] = log_float(1 + max(batch_others[j], zero))

            others = batch_others
            for i in range(start, end):
                row = chosen[i]
                own, size = labels[row], X.ends[row + 1] - X.ends[row]
                batch_scores[(i - start) * width + own] = handicap[own] + (
                    dot_floats(values + X.ends[row], others, size)
                    - <float> lengths[row] * others[size]
                )
                others += size + 1
            for i in range(start, end):
                scores = batch_scores + (i - start) * width
                tops[i] = top = max_floats(scores, width)
                winners[i] = winner = min(first_equal(scores, <int> width, top), k - 1)
                leads[i] = top - dot_floats(scores, running, width) / n_running
                if factors:
                    factor = <float> factors[i]
                    for j in range(width):
                        odds[j] = exp_float((scores[j] - top) * factor)
                    factor = <float> (weights[chosen[i]] / dot_floats(odds, running, width))
                    for j in range(k):
                        overlap[winner * k + j] += factor * odds[j] * running[j]
                scores[winner] = NEVER
            for i in range(start, end):
                margins[i] = tops[i] - max_floats(batch_scores + (i - start) * width, width)
            start = end
    return totals
