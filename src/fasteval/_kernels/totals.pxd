# A table of totals, with a line for each group and output and a field for each term. A kernel
# works out one term for a block of rows, and hands the values here to be added up.

from libc.stdint cimport int32_t

from .columns cimport BLOCK, Column

cdef enum TermKind:
    ROWS, WEIGHT
    SQUARED, ABSOLUTE, PERCENTAGE, SQUARED_LOG, PINBALL, TWEEDIE, LARGEST
    TARGET, TARGET_SQUARED, ERROR, ERROR_SQUARED
    LOG_LOSS, BRIER, HINGE, LATER_CLASS_ROWS, UNNORMALISED_ROWS, CLASS_WEIGHTS

cdef enum:
    MAX_TERMS = 64
    FIRST_TERM = 2  # every line starts with its number of rows and their weight

ctypedef struct Term:
    TermKind kind
    double parameter

# A vector is a matrix of one column.
ctypedef struct Matrix:
    Column first
    Py_ssize_t width
    Py_ssize_t step  # bytes from a column to the next

ctypedef struct Totals:
    double* table
    Py_ssize_t size, groups, outputs, fields, n_terms
    Term terms[MAX_TERMS]
    Column weight_column, group_column  # their data is NULL if they were not given
    # The block in hand: its size, and its rows' weights and groups, or NULL.
    Py_ssize_t rows
    const double* weights
    const int32_t* codes
    double weight_buffer[BLOCK]
    int32_t code_buffer[BLOCK]

cdef Matrix matrix(object array, Py_ssize_t rows, Py_ssize_t width) except *

# Set up `totals` and return its table of zeros. `outputs` is 0 for a table without that axis.
cdef object new_table(
    Totals* totals, Py_ssize_t rows, tuple terms, object weights, object groups,
    Py_ssize_t outputs, Py_ssize_t extra_fields,
)

# Read the next block's weights and groups, and count them. False if a group is out of range.
cdef bint begin_block(Totals* totals, Py_ssize_t start, Py_ssize_t rows) noexcept nogil

# Add a term's values, which may be overwritten, to `field` of `width` outputs from `output` on.
# They lie row by row. A width above 1 needs a table without groups.
cdef void add(
    Totals* totals, Py_ssize_t output, Py_ssize_t width, Py_ssize_t field, double* values,
    const double* weights,
) noexcept nogil

# Keep the largest of values that are not negative; NaN counts as the largest of all.
cdef void keep_largest(
    Totals* totals, Py_ssize_t output, Py_ssize_t field, const double* values
) noexcept nogil


cdef inline Column column_of(const Matrix* source, Py_ssize_t index) noexcept nogil:
    cdef Column result = source.first
    result.data += index * source.step
    return result
