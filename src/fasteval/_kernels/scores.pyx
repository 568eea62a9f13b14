"""Sums of the losses of class probabilities and decision values.

A loss is NaN in a row with a score that is not finite or, for probabilities, not in [0, 1].
"""

cimport numpy as cnp
from libc.math cimport INFINITY, NAN, fabs
from libc.stdint cimport int32_t, uint64_t

from . cimport totals as table
from .columns cimport BLOCK, Column, read_codes, read_doubles
from .cpu cimport avx2, use_avx2
from .elementary cimport log
from .totals cimport Matrix, Term, Totals, all_below, column_of, matrix
from .wide cimport aligned, avx512, use_avx512

cnp.import_array()

cdef enum:
    CACHED_SCORES = 1 << 15  # a block of a wide matrix is cut short to stay in the cache

ctypedef struct Block:
    Matrix truth, scores
    bint is_indicator  # the truth has a column a class; otherwise it is one column of codes
    Py_ssize_t start, rows
    const int32_t* codes
    int32_t code_buffer[BLOCK]
    aligned score_buffer[BLOCK]


cdef inline const double* _scores(Block* block, Py_ssize_t index) noexcept nogil:
    cdef Column source = column_of(&block.scores, index)
    return read_doubles(&source, block.start, block.rows, block.score_buffer)


cdef inline uint64_t _read_truth(Block* block, Py_ssize_t index) noexcept nogil:
    cdef Column source = column_of(&block.truth, index)
    cdef uint64_t bits = 0
    block.codes = read_codes(&source, block.start, block.rows, block.code_buffer, &bits)
    return bits


cdef inline int32_t _mark(Block* block, Py_ssize_t index) noexcept nogil:
    """The value by which ``block.codes`` now marks the rows of a class."""
    if not block.is_indicator:
        return <int32_t>index
    _read_truth(block, index)
    return 1


cdef inline double _fault(double probability) noexcept nogil:
    return 0 if (probability >= 0) & (probability <= 1) else NAN


cdef inline double _surprise(double probability, double epsilon) noexcept nogil:
    return -log(min(max(probability, epsilon), 1 - epsilon))


cdef inline double _hinge(double margin) noexcept nogil:
    return max(1 - margin, 0) + 0 * margin  # the product is NaN unless the margin is finite


cdef inline void _binary_losses(Block* block, Term term, double* out) noexcept nogil:
    """From the score of the second class alone."""
    cdef const double* scores = _scores(block, 0)
    cdef const int32_t* codes = block.codes
    cdef Py_ssize_t i
    cdef double value
    if term.kind == table.LOG_LOSS:
        for i in range(block.rows):
            value = fabs(<double>(1 - codes[i]) - scores[i])
            out[i] = _surprise(value, term.parameter) + _fault(scores[i])
    elif term.kind == table.BRIER:
        for i in range(block.rows):
            value = codes[i] - scores[i]
            out[i] = value * value + _fault(scores[i])
    else:
        for i in range(block.rows):
            out[i] = _hinge((2 * codes[i] - 1) * scores[i])


cdef inline void _losses(Block* block, Term term, double* out, double* sums) noexcept nogil:
    """From a column of scores for each class. ``sums`` gets each row's sum of probabilities."""
    cdef aligned[BLOCK] own
    cdef const double* scores
    cdef const int32_t* codes
    cdef Py_ssize_t i, index, n = block.rows
    cdef double mark, value, score, kept
    for i in range(n):
        own[i], sums[i], out[i] = 0, 0, -INFINITY if term.kind == table.HINGE else 0
    for index in range(block.scores.width):
        scores, mark = _scores(block, index), _mark(block, index)
        codes = block.codes
        if term.kind == table.HINGE:
            for i in range(n):
                score, kept = scores[i], out[i]
                own[i] += score * (1. if codes[i] == mark else 0.)
                out[i] = max(kept, -INFINITY if codes[i] == mark else score)
            continue
        for i in range(n):
            sums[i] += scores[i] + _fault(scores[i])
        if term.kind == table.BRIER:
            for i in range(n):
                value = (1. if codes[i] == mark else 0.) - scores[i]
                out[i] += value * value
        elif block.is_indicator:
            for i in range(n):
                out[i] += codes[i] * _surprise(scores[i], term.parameter)
        else:
            for i in range(n):
                own[i] += scores[i] * (1. if codes[i] == mark else 0.)
    if term.kind == table.HINGE:
        for i in range(n):
            out[i] = _hinge(own[i] - out[i])
    elif term.kind == table.BRIER or block.is_indicator:
        value = 0.5 if term.kind == table.BRIER and block.scores.width == 2 else 1
        for i in range(n):
            out[i] = out[i] * value + 0 * sums[i]
    else:
        for i in range(n):
            out[i] = _surprise(own[i], term.parameter) + 0 * sums[i]


cdef inline void _add_class_weights(Totals* totals, Block* block, Py_ssize_t field) noexcept nogil:
    cdef aligned[BLOCK] members
    cdef Py_ssize_t i, index, line, n_classes = max(block.scores.width, 2)
    cdef int32_t mark
    if n_classes > 4 and not block.is_indicator:
        for i in range(block.rows):
            line = totals.codes[i] * totals.group_step if totals.codes else 0
            totals.table[line + field + block.codes[i]] += (
                totals.weights[i] if totals.weights else 1
            )
        return
    for index in range(n_classes):
        mark = _mark(block, index)
        for i in range(block.rows):
            members[i] = block.codes[i] == mark
        table.add(totals, 0, 1, field + index, members, totals.weights)


cdef inline void _add_terms(Totals* totals, Block* block) noexcept nogil:
    cdef aligned[BLOCK] values, sums
    cdef Py_ssize_t i, number, field
    cdef bint has_sums = False
    cdef Term term
    for number in range(totals.n_terms):
        term, field = totals.terms[number], table.FIRST_TERM + number
        if term.kind == table.CLASS_WEIGHTS:
            _add_class_weights(totals, block, field)
        elif term.kind == table.LATER_CLASS_ROWS:
            for i in range(block.rows):
                values[i] = block.codes[i] != 0
            table.add(totals, 0, 1, field, values, NULL)
        elif term.kind == table.UNNORMALISED_ROWS:
            if has_sums:
                for i in range(block.rows):
                    values[i] = 1. if fabs(sums[i] - 1) > term.parameter else 0.
                table.add(totals, 0, 1, field, values, NULL)
        else:
            if block.scores.width == 1:
                _binary_losses(block, term, values)
            else:
                _losses(block, term, values, sums)
                has_sums = term.kind != table.HINGE
            table.add(totals, 0, 1, field, values, totals.weights)


cdef inline void _sum_blocks(Totals* totals, Block* block) noexcept nogil:
    """Stops short of the last row if a code is out of range."""
    cdef Py_ssize_t most = BLOCK
    cdef uint64_t bits
    if block.scores.first.stride > block.scores.step:
        most = min(most, max(CACHED_SCORES // block.scores.width, 64))
    block.start = 0
    while block.start < totals.size:
        block.rows = min(most, totals.size - block.start)
        bits = _read_truth(block, 0)
        if not (
            all_below(block.codes, block.rows, bits, max(block.scores.width, 2))
            and table.read_block(totals, block.start, block.rows)
        ):
            return
        table.count_block(totals)
        _add_terms(totals, block)
        block.start += block.rows


cdef avx2 _sum_blocks_avx2(Totals* totals, Block* block) noexcept nogil:
    _sum_blocks(totals, block)


cdef avx512 _sum_blocks_avx512(Totals* totals, Block* block) noexcept nogil:
    _sum_blocks(totals, block)


def sum_terms(tuple terms, truth, scores, weights, groups):
    """A table with a line for each group. Class weights, which take a field a class, come last."""
    cdef Block block
    cdef Totals totals
    block.scores = matrix(scores, -1, -1)
    block.truth = matrix(truth, block.scores.first.size, -1)
    block.is_indicator = block.truth.width > 1
    if block.is_indicator and block.truth.width != block.scores.width:
        raise ValueError("expected a column of scores for each column of the indicator matrix")
    cdef Py_ssize_t extra = 0
    for term in terms:
        if term[0] == "class weights":
            extra = max(block.scores.width, 2) - 1
    result = table.new_table(&totals, block.truth.first.size, terms, weights, groups, 0, extra)
    with nogil:
        if use_avx512():
            _sum_blocks_avx512(&totals, &block)
        elif use_avx2():
            _sum_blocks_avx2(&totals, &block)
        else:
            _sum_blocks(&totals, &block)
    if block.start < totals.size:
        raise IndexError("a class or group code is out of range")
    return result
