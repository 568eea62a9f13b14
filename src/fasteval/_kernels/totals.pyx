"""Tables of totals, and the loops that add a block of values to them."""

cimport numpy as cnp
from libc.stdint cimport int64_t, uint64_t

from .columns cimport column, read_codes, read_doubles
from .cpu cimport avx2, use_avx2
from .elementary cimport from_bits, to_bits

cnp.import_array()

cdef dict _KINDS = {
    "squared": SQUARED,
    "absolute": ABSOLUTE,
    "percentage": PERCENTAGE,
    "squared log": SQUARED_LOG,
    "pinball": PINBALL,
    "tweedie": TWEEDIE,
    "largest": LARGEST,
    "target": TARGET,
    "target squared": TARGET_SQUARED,
    "error": ERROR,
    "error squared": ERROR_SQUARED,
    "log loss": LOG_LOSS,
    "brier": BRIER,
    "hinge": HINGE,
    "later class rows": LATER_CLASS_ROWS,
    "unnormalised rows": UNNORMALISED_ROWS,
    "class weights": CLASS_WEIGHTS,
}

cdef enum:
    LANES = 16  # sums kept apart, so that additions overlap and rounding errors stay small


cdef Matrix matrix(object array, Py_ssize_t rows, Py_ssize_t width) except *:
    """The check of ``column``, for a vector or a matrix. Either size may be -1, for any."""
    cdef Matrix result
    if not cnp.PyArray_Check(array) or cnp.PyArray_NDIM(<cnp.ndarray>array) != 2:
        result.first, result.width, result.step = column(array, rows), 1, 0
    elif cnp.PyArray_ISALIGNED(<cnp.ndarray>array):
        result.first = column(array[:, 0], rows)
        result.width = cnp.PyArray_DIM(<cnp.ndarray>array, 1)
        result.step = cnp.PyArray_STRIDE(<cnp.ndarray>array, 1)
    else:
        raise ValueError("expected an aligned array")
    if 0 <= width != result.width:
        raise ValueError(f"expected {width} columns, got shape {array.shape}")
    return result


cdef object new_table(
    Totals* totals, Py_ssize_t rows, tuple terms, object weights, object groups,
    Py_ssize_t outputs, Py_ssize_t extra_fields,
):
    cdef cnp.npy_intp[3] shape
    cdef int axes = 0
    cdef Py_ssize_t i
    if len(terms) > MAX_TERMS:
        raise ValueError(f"at most {MAX_TERMS} terms can be added up at once")
    totals.n_terms = len(terms)
    for i in range(totals.n_terms):
        totals.terms[i] = Term(<TermKind><int>_KINDS[terms[i][0]], terms[i][1])
    totals.size, totals.groups, totals.outputs = rows, 1, max(outputs, 1)
    totals.fields = FIRST_TERM + totals.n_terms + extra_fields
    totals.weight_column.data = totals.group_column.data = NULL
    totals.weights, totals.codes = NULL, NULL
    if weights is not None:
        totals.weight_column = column(weights, rows)
    if groups is not None:
        totals.group_column = column(groups.codes, rows)
        shape[axes] = totals.groups = groups.count
        axes += 1
    if outputs:
        shape[axes] = outputs
        axes += 1
    shape[axes] = totals.fields
    cdef cnp.ndarray table = cnp.PyArray_ZEROS(axes + 1, shape, cnp.NPY_DOUBLE, 0)
    totals.table = <double*>cnp.PyArray_DATA(table)
    return table


cdef inline double _sum(const double* values, const double* weights, Py_ssize_t n) noexcept nogil:
    cdef double[LANES] lanes
    cdef Py_ssize_t i, lane, whole = n // LANES
    cdef double total = 0
    for lane in range(LANES):
        lanes[lane] = 0
    for i in range(whole):
        for lane in range(LANES):
            lanes[lane] += values[i * LANES + lane] * (weights[i * LANES + lane] if weights else 1)
    for i in range(whole * LANES, n):
        total += values[i] * (weights[i] if weights else 1)
    for lane in range(LANES // 4):
        total += (lanes[lane] + lanes[lane + 4]) + (lanes[lane + 8] + lanes[lane + 12])
    return total


cdef inline void _fold(
    double* values, const double* weights, Py_ssize_t rows, Py_ssize_t width
) noexcept nogil:
    """Leave the sum of the rows in the first one, by adding each half to the other."""
    cdef Py_ssize_t i, j, half
    if weights:
        for i in range(rows):
            for j in range(width):
                values[i * width + j] *= weights[i]
    while rows > 1:
        half = rows // 2
        rows -= half
        for i in range(half * width):
            values[i] += values[rows * width + i]


cdef inline void _column_sums(
    double* values, const double* weights, Py_ssize_t rows, Py_ssize_t width,
    double* out, Py_ssize_t stride,
) noexcept nogil:
    cdef Py_ssize_t j
    if width > 1:
        _fold(values, weights, rows, width)
        for j in range(width):
            out[j * stride] += values[j]
    elif weights:
        out[0] += _sum(values, weights, rows)
    else:
        out[0] += _sum(values, NULL, rows)


cdef avx2 _column_sums_avx2(
    double* values, const double* weights, Py_ssize_t rows, Py_ssize_t width,
    double* out, Py_ssize_t stride,
) noexcept nogil:
    _column_sums(values, weights, rows, width, out, stride)


cdef void add(
    Totals* totals, Py_ssize_t output, Py_ssize_t width, Py_ssize_t field, double* values,
    const double* weights,
) noexcept nogil:
    cdef double* out = totals.table + output * totals.fields + field
    cdef const int32_t* codes = totals.codes
    cdef Py_ssize_t i, line = totals.outputs * totals.fields
    if codes:
        for i in range(totals.rows):
            out[codes[i] * line] += values[i] * (weights[i] if weights else 1)
    elif use_avx2():
        _column_sums_avx2(values, weights, totals.rows, width, out, totals.fields)
    else:
        _column_sums(values, weights, totals.rows, width, out, totals.fields)


cdef inline void _largest(const double* values, Py_ssize_t n, double* out) noexcept nogil:
    # As integers the values keep their order, and NaN comes after infinity.
    cdef int64_t largest = to_bits(out[0])
    cdef Py_ssize_t i
    for i in range(n):
        largest = max(largest, <int64_t>to_bits(values[i]))
    out[0] = from_bits(largest)


cdef avx2 _largest_avx2(const double* values, Py_ssize_t n, double* out) noexcept nogil:
    _largest(values, n, out)


cdef void keep_largest(
    Totals* totals, Py_ssize_t output, Py_ssize_t field, const double* values
) noexcept nogil:
    cdef double* out = totals.table + output * totals.fields + field
    cdef Py_ssize_t i
    if totals.codes:
        for i in range(totals.rows):
            _largest(values + i, 1, out + totals.codes[i] * totals.outputs * totals.fields)
    elif use_avx2():
        _largest_avx2(values, totals.rows, out)
    else:
        _largest(values, totals.rows, out)


cdef bint _count_groups(Totals* totals, Py_ssize_t start) noexcept nogil:
    cdef uint64_t bits = 0
    cdef Py_ssize_t i, output
    cdef double* line
    totals.codes = read_codes(&totals.group_column, start, totals.rows, totals.code_buffer, &bits)
    if bits >> 31:
        return False
    for output in range(totals.outputs):
        for i in range(totals.rows):
            if totals.codes[i] >= totals.groups:
                return False
            line = totals.table + (totals.codes[i] * totals.outputs + output) * totals.fields
            line[<int>ROWS] += 1
            line[<int>WEIGHT] += totals.weights[i] if totals.weights else 1
    return True


cdef bint begin_block(Totals* totals, Py_ssize_t start, Py_ssize_t rows) noexcept nogil:
    totals.rows = rows
    if totals.weight_column.data:
        totals.weights = read_doubles(&totals.weight_column, start, rows, totals.weight_buffer)
    if totals.group_column.data:
        return _count_groups(totals, start)
    totals.table[<int>ROWS] += rows
    if totals.weights:
        add(totals, 0, 1, WEIGHT, <double*>totals.weights, NULL)  # one column is only read
    else:
        totals.table[<int>WEIGHT] += rows
    cdef Py_ssize_t output
    if start + rows == totals.size:
        for output in range(1, totals.outputs):
            totals.table[output * totals.fields + <int>ROWS] = totals.table[<int>ROWS]
            totals.table[output * totals.fields + <int>WEIGHT] = totals.table[<int>WEIGHT]
    return True
