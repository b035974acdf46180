# The documents of one tree node, with a column for each word that they use.

from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc

cdef struct Document:
    double weights[3]  # in the first, second and third moment
    double size, mass, rank  # as in `LevelBlock`


cdef struct Rows:
    intp n_rows, n_columns
    Document* documents  # the start of one allocation that holds all five arrays
    double* values
    int* columns
    int* ends
    int* words  # by column


cdef void* allocate(intp n_bytes) except NULL nogil:
    cdef void* memory = PyMem_RawMalloc(n_bytes)
    if not memory:
        with gil:
            raise MemoryError(f"Unable to allocate {n_bytes} bytes for a node of the tree.")
    return memory


cdef int reserve(Rows* X, intp n_rows, intp n_entries, intp n_columns) except -1 nogil:
    """Make X an empty matrix with room for this much."""
    X.documents = <Document*> allocate(
        n_rows * sizeof(Document)
        + n_entries * sizeof(double)
        + (n_entries + n_rows + n_columns + 2) * sizeof(int)
    )
    X.values = <double*> (X.documents + n_rows)
    X.columns = <int*> (X.values + n_entries)
    X.ends = X.columns + n_entries
    X.words = X.ends + n_rows + 1
    X.n_rows = X.n_columns = X.ends[0] = 0
    return 0


cdef inline void put(
    Rows* X, intp row, intp start, const Document* document, const int* columns,
    const double* values, intp n,
) noexcept nogil:
    """Write a row of n entries, the first of which goes to `start`."""
    memcpy(X.columns + start, columns, n * sizeof(int))
    memcpy(X.values + start, values, n * sizeof(double))
    X.documents[row] = document[0]
    X.ends[row + 1] = <int> (start + n)


cdef int select(const Rows* X, const char* marks, char mark, Rows* part) except -1 nogil:
    """Fill `part` with the rows that have a mark, and only the columns that they use."""
    cdef intp row, i, first, n_rows = 0, n_entries = 0, n_columns = 0, is_used
    for row in range(X.n_rows):
        n_rows += marks[row] == mark
        n_entries += (marks[row] == mark) * (X.ends[row + 1] - X.ends[row])
    reserve(part, n_rows, n_entries, min(n_entries, X.n_columns))
    for row in range(X.n_rows):
        if marks[row] == mark:
            first = X.ends[row]
            put(
                part, part.n_rows, part.ends[part.n_rows], X.documents + row, X.columns + first,
                X.values + first, X.ends[row + 1] - first,
            )
            part.n_rows += 1

    cdef int* columns = part.columns
    cdef int* renumbered = <int*> allocate(X.n_columns * sizeof(int))
    memset(renumbered, 0, X.n_columns * sizeof(int))
    for i in range(n_entries):
        renumbered[columns[i]] = 1
    for i in range(X.n_columns):
        is_used = renumbered[i]
        renumbered[i], part.words[n_columns] = <int> n_columns, X.words[i]
        n_columns += is_used
    for i in range(n_entries):
        columns[i] = renumbered[columns[i]]
    part.n_columns = n_columns
    PyMem_RawFree(renumbered)
    return 0


cdef inline double dot_row(const Rows* X, intp row, const double* vector) noexcept nogil:
    cdef intp first = X.ends[row]
    return row_dot(X.columns + first, X.values + first, X.ends[row + 1] - first, vector)


cdef inline void add_row(const Rows* X, intp row, double factor, double* vector) noexcept nogil:
    cdef intp first = X.ends[row]
    row_add(X.columns + first, X.values + first, X.ends[row + 1] - first, factor, vector)


cdef inline void dot_row4(const Rows* X, intp row, const double* table, double* out) noexcept nogil:
    """Multiply a row by four vectors, which are the columns of a table."""
    cdef intp first = X.ends[row]
    mix_fours(table, X.columns + first, X.values + first, X.ends[row + 1] - first, out)


cdef inline void add_row4(
    const Rows* X, intp row, const double* factors, double* table
) noexcept nogil:
    """Add a multiple of a row to each of the four columns of a table."""
    cdef intp first = X.ends[row]
    spread_fours(table, X.columns + first, X.values + first, X.ends[row + 1] - first, factors)
