"""True and false positives and negatives of two indicator matrices, by column or by row.

Every result has the cells ``(tn, fp, fn, tp)`` on its first axis: cell ``2 * truth + guess``.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t

from .columns cimport BLOCK, DOUBLE, INT32, INT64, Column, column, output, read_doubles
from .cpu cimport avx2, use_avx2

import numpy as np

ctypedef struct Dense:
    const uint8_t* truth
    const uint8_t* guess
    Py_ssize_t rows, width


cdef Dense _dense(truth, guess) except *:
    if truth.ndim != 2 or truth.shape != guess.shape:
        raise ValueError("expected two matrices of one shape")
    return Dense(_flags(truth), _flags(guess), truth.shape[0], truth.shape[1])


cdef const uint8_t* _flags(matrix) except NULL:
    if not matrix.flags.c_contiguous or matrix.dtype != bool:
        raise ValueError("expected a C-ordered matrix of bools")
    cdef Column cells = column(matrix.reshape(-1), -1)
    return <const uint8_t*>cells.data


cdef inline void _add_columns(
    const Dense* pair, Py_ssize_t start, Py_ssize_t n, const double* weights, double* out
) noexcept nogil:
    cdef Py_ssize_t width = pair.width, row, i
    cdef const uint8_t* truth = pair.truth + start * width
    cdef const uint8_t* guess = pair.guess + start * width
    cdef double weight
    for row in range(n):
        weight = weights[row] if weights else 1
        for i in range(width):
            out[(2 * (truth[i] & 1) + (guess[i] & 1)) * width + i] += weight
        truth += width
        guess += width


def dense_by_column(truth, guess, weights):
    cdef Dense pair = _dense(truth, guess)
    cdef bint weighted = weights is not None
    cdef Column source
    cdef double[BLOCK] buffer
    cdef Py_ssize_t start, n
    if weighted:
        source = column(weights, pair.rows)
    cells = np.zeros(4 * pair.width)
    cdef double* out = <double*>output(cells, -1, DOUBLE)
    with nogil:
        for start from 0 <= start < pair.rows by BLOCK:
            n = min(<Py_ssize_t>BLOCK, pair.rows - start)
            _add_columns(
                &pair, start, n, read_doubles(&source, start, n, buffer) if weighted else NULL, out
            )
    return cells.reshape(4, -1)


cdef inline void _store_row(
    int64_t* out, Py_ssize_t rows, int64_t width, int64_t actual, int64_t guessed, int64_t both
) noexcept nogil:
    out[0] = width - actual - guessed + both
    out[rows] = guessed - both
    out[2 * rows] = actual - both
    out[3 * rows] = both


cdef inline void _sum_rows(const Dense* pair, int64_t* out) noexcept nogil:
    cdef Py_ssize_t width = pair.width, row, i
    cdef int64_t actual, guessed, both
    for row in range(pair.rows):
        actual = guessed = both = 0
        for i in range(row * width, (row + 1) * width):
            actual += pair.truth[i]
            guessed += pair.guess[i]
            both += pair.truth[i] & pair.guess[i]
        _store_row(out + row, pair.rows, width, actual, guessed, both)


cdef avx2 _sum_rows_avx2(const Dense* pair, int64_t* out) noexcept nogil:
    _sum_rows(pair, out)


def dense_by_row(truth, guess):
    cdef Dense pair = _dense(truth, guess)
    cells = np.empty(4 * pair.rows, np.int64)
    cdef int64_t* out = <int64_t*>output(cells, -1, INT64)
    with nogil:
        if use_avx2():
            _sum_rows_avx2(&pair, out)
        else:
            _sum_rows(&pair, out)
    return cells.reshape(4, -1)


cdef inline Py_ssize_t _entry(const Column* source, Py_ssize_t i) noexcept nogil:
    cdef const char* place = source.data + i * source.stride
    return (<const int64_t*>place)[0] if source.kind == INT64 else (<const int32_t*>place)[0]


ctypedef struct Sparse:
    Column bounds, indices


cdef Sparse _sparse(bounds, indices, Py_ssize_t rows) except *:
    cdef Sparse matrix
    matrix.bounds, matrix.indices = column(bounds, rows + 1), column(indices, -1)
    if not (matrix.bounds.kind in (INT32, INT64) and matrix.indices.kind in (INT32, INT64)):
        raise ValueError("expected 32- or 64-bit indices")
    return matrix


cdef inline int _stamp(
    const Sparse* matrix, Py_ssize_t row, Py_ssize_t width, int64_t* stamps
) except -1 nogil:
    """Check a row, and write its number under each of its columns."""
    cdef Py_ssize_t start = _entry(&matrix.bounds, row), stop = _entry(&matrix.bounds, row + 1), i
    if not 0 <= start <= stop <= matrix.indices.size:
        raise ValueError("a sparse matrix has row bounds outside its data")
    for i in range(start, stop):
        if not 0 <= _entry(&matrix.indices, i) < width:
            raise ValueError("a sparse matrix has an index outside its shape")
        stamps[_entry(&matrix.indices, i)] = row
    return 0


cdef inline int64_t _add_stored(
    const Sparse* matrix, Py_ssize_t row, const int64_t* other_stamps, double weight,
    double* alone, double* shared,
) noexcept nogil:
    """Add the weight under each column of a row, and say how many the other matrix has too."""
    cdef Py_ssize_t i, label
    cdef int64_t both = 0
    cdef (double*)[2] cells = [alone, shared]
    for i in range(_entry(&matrix.bounds, row), _entry(&matrix.bounds, row + 1)):
        label = _entry(&matrix.indices, i)
        cells[other_stamps[label] == row][label] += weight
        both += other_stamps[label] == row
    return both


def sparse_counts(
    true_bounds, true_indices, guess_bounds, guess_indices, Py_ssize_t width, weights, bint by_row
):
    """The cells of two CSR matrices by row, or else by column with the true negatives left at 0."""
    cdef Py_ssize_t rows = len(true_bounds) - 1, row
    cdef Sparse truth = _sparse(true_bounds, true_indices, rows)
    cdef Sparse guess = _sparse(guess_bounds, guess_indices, rows)
    cdef bint weighted = weights is not None
    cdef Column source
    cdef double weight = 1
    cdef int64_t both
    if weighted:
        source = column(weights, rows)
    last_rows, columns = np.full(2 * width, -1, np.int64), np.zeros(5 * width)
    row_cells = np.empty(4 * rows * by_row, np.int64)
    cdef int64_t* stamps = <int64_t*>output(last_rows, -1, INT64)
    cdef double* cells = <double*>output(columns, -1, DOUBLE)
    cdef int64_t* out = <int64_t*>output(row_cells, -1, INT64)
    with nogil:
        for row in range(rows):
            _stamp(&truth, row, width, stamps)
            _stamp(&guess, row, width, stamps + width)
            if weighted:
                weight = read_doubles(&source, row, 1, &weight)[0]
            _add_stored(&guess, row, stamps, weight, cells + width, cells + 4 * width)
            both = _add_stored(
                &truth, row, stamps + width, weight, cells + 2 * width, cells + 3 * width
            )
            if by_row:
                _store_row(
                    out + row, rows, width,
                    _entry(&truth.bounds, row + 1) - _entry(&truth.bounds, row),
                    _entry(&guess.bounds, row + 1) - _entry(&guess.bounds, row),
                    both,
                )
    return (row_cells if by_row else columns[:4 * width]).reshape(4, -1)
