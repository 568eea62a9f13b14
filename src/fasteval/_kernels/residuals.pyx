"""Sums of the losses and moments of predicted numbers.

A term is not finite where an input is not, and is NaN outside its domain, so the totals tell of
bad input without a pass of its own.
"""

cimport numpy as cnp
from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport NAN, fabs
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from . cimport totals as table
from .columns cimport BLOCK, DOUBLE, INT64, UINT64, Column, output, read_codes, read_doubles
from .cpu cimport avx2, use_avx2
from .deviance cimport deviances
from .elementary cimport ROUNDER, from_bits, log1p, to_bits
from .totals cimport Matrix, Term, Totals, column_of, matrix

cnp.import_array()

# A block of targets and predictions. What rounding to float64 took from a 64-bit integer is kept
# as its rest, so that differences are exact.
ctypedef struct Values:
    const double* rounded
    bint has_rest
    double buffer[BLOCK]
    double rest[BLOCK]

ctypedef struct Block:
    Py_ssize_t size
    Values y, predicted
    double errors[BLOCK]


cdef inline bint _read_small(const Column* source, Py_ssize_t n, double* out) noexcept nogil:
    """Convert 64-bit integers with vector instructions; False if one is too large for that."""
    cdef uint64_t value, seen = 0, bias = <uint64_t>(source.kind == INT64) << 50
    cdef Py_ssize_t i, stride = source.stride // 8
    for i in range(n):
        value = (<const uint64_t*>source.data)[i * stride]
        seen |= value + bias
        out[i] = from_bits(value + to_bits(ROUNDER)) - ROUNDER
    return not seen >> 51


cdef inline void _read(const Column* source, Py_ssize_t n, Values* out) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint64_t value
    cdef double high, low
    out.rounded, out.has_rest = out.buffer, False
    if source.kind != INT64 and source.kind != UINT64:
        out.rounded = read_doubles(source, 0, n, out.buffer)
    elif source.stride % 8 or not _read_small(source, n, out.buffer):
        out.has_rest = True
        for i in range(n):
            value = (<const uint64_t*>(source.data + i * source.stride))[0]
            high = <int64_t>value >> 32 if source.kind == INT64 else <int64_t>(value >> 32)
            high, low = high * 4294967296., <int64_t>(value & 0xffffffffU)
            out.buffer[i] = high + low
            out.rest[i] = (high - out.buffer[i]) + low


cdef inline void _add_rest(
    const Values* source, double sign, Py_ssize_t n, double* out
) noexcept nogil:
    cdef Py_ssize_t i
    if source.has_rest:
        for i in range(n):
            out[i] += sign * source.rest[i]


cdef inline Column _from_cell(
    const Matrix* source, Py_ssize_t row, Py_ssize_t index, bint flat
) noexcept nogil:
    """The values from one cell on: down its column or, if ``flat``, row after row."""
    cdef Column result = column_of(source, index)
    result.data += row * result.stride
    result.stride = source.step if flat else result.stride
    return result


cdef inline void _load(
    Block* block, const Matrix* y_true, const Matrix* y_pred, Py_ssize_t row, Py_ssize_t index,
    Py_ssize_t n, bint flat,
) noexcept nogil:
    cdef Column y = _from_cell(y_true, row, index, flat)
    cdef Column predicted = _from_cell(y_pred, row, index, flat)
    cdef Py_ssize_t i
    block.size = n
    _read(&y, n, &block.y)
    _read(&predicted, n, &block.predicted)
    cdef const double* truth = block.y.rounded
    cdef const double* guess = block.predicted.rounded
    for i in range(n):
        block.errors[i] = truth[i] - guess[i]
    _add_rest(&block.y, 1, n, block.errors)
    _add_rest(&block.predicted, -1, n, block.errors)


cdef inline void _losses(const Block* block, Term term, double* out) noexcept nogil:
    cdef const double* y = block.y.rounded
    cdef const double* predicted = block.predicted.rounded
    cdef const double* errors = &block.errors[0]
    cdef Py_ssize_t i, n = block.size
    cdef double value
    if term.kind == table.SQUARED:
        for i in range(n):
            out[i] = errors[i] * errors[i]
    elif term.kind == table.PERCENTAGE:
        for i in range(n):
            out[i] = fabs(errors[i]) / max(fabs(y[i]), DBL_EPSILON)
    elif term.kind == table.SQUARED_LOG:
        for i in range(n):  # the log of a ratio, where a difference of logs would cancel
            value = 1 + min(y[i], predicted[i])
            value = log1p(fabs(errors[i]) / (value if value > 0 else NAN))
            out[i] = value * value
    elif term.kind == table.PINBALL:
        for i in range(n):
            out[i] = errors[i] * (term.parameter if errors[i] >= 0 else term.parameter - 1)
    elif term.kind == table.TWEEDIE:
        deviances(y, predicted, errors, n, term.parameter, out)
    else:
        for i in range(n):
            out[i] = fabs(errors[i])


cdef inline void _spread_origins(
    const Totals* totals, const double* origins, Py_ssize_t width, double* out
) noexcept nogil:
    """The origin of each value in the block, from those of its first output on."""
    cdef Py_ssize_t i, filled = width, n = totals.rows * width
    if totals.codes:
        for i in range(n):
            out[i] = origins[2 * totals.outputs * totals.codes[i]]
        return
    for i in range(width):
        out[i] = origins[2 * i]
    while filled < n:
        memcpy(out + filled, out, min(filled, n - filled) * sizeof(double))
        filled *= 2


cdef inline void _add_terms(
    Totals* totals, const Block* block, const double* origins, Py_ssize_t index, Py_ssize_t width
) noexcept nogil:
    cdef double[BLOCK] values, squares
    cdef const double* source
    cdef Py_ssize_t i, number, field, n = block.size
    cdef Term term
    for number in range(totals.n_terms):
        term, field = totals.terms[number], table.FIRST_TERM + number
        if term.kind < table.LARGEST:
            _losses(block, term, values)
            table.add(totals, index, width, field, values, totals.weights)
        elif term.kind == table.LARGEST:
            _losses(block, term, values)
            table.keep_largest(totals, index, field, values)
        elif term.kind == table.TARGET or term.kind == table.ERROR:
            _spread_origins(totals, origins + 2 * index + (term.kind == table.ERROR), width, values)
            source = block.y.rounded if term.kind == table.TARGET else &block.errors[0]
            for i in range(n):
                values[i] = source[i] - values[i]
            if term.kind == table.TARGET:
                _add_rest(&block.y, 1, n, values)
            for i in range(n):
                squares[i] = values[i] * values[i]
            table.add(totals, index, width, field, values, totals.weights)
            table.add(totals, index, width, field + 1, squares, totals.weights)


cdef inline void _sum_blocks(
    Totals* totals, const Matrix* y, const Matrix* predicted, const double* origins, bint flat,
    bint* done,
) noexcept nogil:
    cdef Block block
    cdef Py_ssize_t most = min(y.width, <Py_ssize_t>BLOCK) if flat else 1
    cdef Py_ssize_t start = 0, index, rows, width
    while start < totals.size:
        rows, index = min(BLOCK // most, totals.size - start), 0
        if not table.begin_block(totals, start, rows):
            return
        while index < y.width:
            width = min(most, y.width - index)
            _load(&block, y, predicted, start, index, rows * width, flat)
            _add_terms(totals, &block, origins, index, width)
            index += width
        start += rows
    done[0] = True


cdef avx2 _sum_blocks_avx2(
    Totals* totals, const Matrix* y, const Matrix* predicted, const double* origins, bint flat,
    bint* done,
) noexcept nogil:
    _sum_blocks(totals, y, predicted, origins, flat, done)


cdef inline bint _is_flat(const Matrix* source) noexcept:
    return source.width > 1 and source.first.stride == source.width * source.step


def sum_terms(tuple terms, origins, y_true, y_pred, weights, groups):
    """A table with the axes (groups, outputs, fields), less those that the input lacks.

    A first moment must be followed by its second, and needs ``origins``.
    """
    cdef Matrix y = matrix(y_true, -1, -1), predicted = matrix(y_pred, y.first.size, y.width)
    cdef Totals totals
    cdef Py_ssize_t i, outputs = y.width if cnp.PyArray_NDIM(y_true) == 2 else 0
    result = table.new_table(&totals, y.first.size, terms, weights, groups, outputs, 0)
    cdef bint done = False, flat = groups is None and _is_flat(&y) and _is_flat(&predicted)
    cdef const double* centres = NULL
    for i in range(totals.n_terms):
        flat &= totals.terms[i].kind != table.LARGEST
        if totals.terms[i].kind == table.TARGET or totals.terms[i].kind == table.ERROR:
            if i + 1 == totals.n_terms:
                raise ValueError("a first moment must be followed by its second")
            origins = origins.ravel()
            centres = <double*>output(origins, 2 * totals.groups * totals.outputs, DOUBLE)
    with nogil:
        if use_avx2():
            _sum_blocks_avx2(&totals, &y, &predicted, centres, flat, &done)
        else:
            _sum_blocks(&totals, &y, &predicted, centres, flat, &done)
    if not done:
        raise IndexError("a group code is out of range")
    return result


def first_values(y_true, y_pred, weights, groups):
    """The target and the error in each group's first row that has weight, or zeros."""
    cdef Matrix y = matrix(y_true, -1, -1), predicted = matrix(y_pred, y.first.size, y.width)
    cdef Totals totals
    cdef Py_ssize_t outputs = y.width if cnp.PyArray_NDIM(y_true) == 2 else 0
    result = table.new_table(&totals, y.first.size, (), weights, groups, outputs, 0)
    cdef bytearray seen = bytearray(totals.groups)
    cdef char* found = seen
    cdef Py_ssize_t row = 0, i, group, missing = totals.groups, rows = 1
    cdef uint64_t bits = 0
    cdef Block block
    with nogil:
        while missing and row < totals.size:
            rows = min(2 * rows, <Py_ssize_t>BLOCK, totals.size - row)
            if totals.weight_column.data:
                totals.weights = read_doubles(
                    &totals.weight_column, row, rows, totals.weight_buffer
                )
            if totals.group_column.data:
                totals.codes = read_codes(
                    &totals.group_column, row, rows, totals.code_buffer, &bits
                )
            for i in range(rows):
                group = totals.codes[i] if totals.codes else 0
                if 0 <= group < totals.groups and not found[group]:
                    if not totals.weights or totals.weights[i]:
                        found[group], missing = True, missing - 1
                        _copy_row(
                            &block, &y, &predicted, row + i, totals.table + 2 * group * y.width
                        )
            row += rows
    return result


cdef void _copy_row(
    Block* block, const Matrix* y, const Matrix* predicted, Py_ssize_t row, double* out
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(y.width):
        _load(block, y, predicted, row, j, 1, False)
        out[2 * j], out[2 * j + 1] = block.y.rounded[0], block.errors[0]


cdef inline void _write_errors(
    const Matrix* y, const Matrix* predicted, const Matrix* target, int64_t* faults
) noexcept nogil:
    cdef Block block
    cdef Py_ssize_t start, index, i, size = y.first.size
    cdef int64_t count = 0
    cdef double* out
    for start from 0 <= start < size by BLOCK:
        for index in range(y.width):
            _load(&block, y, predicted, start, index, min(<Py_ssize_t>BLOCK, size - start), False)
            out = <double*>column_of(target, index).data + start
            for i in range(block.size):
                out[i] = fabs(block.errors[i])
                count += not out[i] <= DBL_MAX
    faults[0] = count


cdef avx2 _write_errors_avx2(
    const Matrix* y, const Matrix* predicted, const Matrix* target, int64_t* faults
) noexcept nogil:
    _write_errors(y, predicted, target, faults)


def absolute_errors(y_true, y_pred, out):
    """Write ``abs(y_true - y_pred)`` to contiguous float64 columns; say whether all are finite."""
    cdef Matrix y = matrix(y_true, -1, -1), predicted = matrix(y_pred, y.first.size, y.width)
    cdef Matrix target = matrix(out, y.first.size, y.width)
    cdef int64_t faults = 0
    output(out[:, 0] if cnp.PyArray_NDIM(out) == 2 else out, y.first.size, DOUBLE)
    with nogil:
        if use_avx2():
            _write_errors_avx2(&y, &predicted, &target, &faults)
        else:
            _write_errors(&y, &predicted, &target, &faults)
    return not faults
