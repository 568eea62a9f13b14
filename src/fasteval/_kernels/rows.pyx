"""Row numbers: listing those on each side of a split, and gathering the rows that they name."""

cimport numpy as cnp
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from fasteval._kernels.cpu cimport avx2, prefetch, use_avx2
from fasteval._kernels.vectors cimport new_vector, vector_data, writable_data

cnp.import_array()

cdef enum:
    AHEAD = 32  # rows between a prefetch and its use

# For each pattern of eight flags: the places of those that are set, and how many there are.
cdef int64_t _PLACES[256][8]
cdef uint8_t _SET[256]


cdef inline Py_ssize_t _pattern(const uint8_t* flags) noexcept nogil:
    """Eight bytes of 0 or 1 as the bits of one byte."""
    cdef uint64_t word
    memcpy(&word, flags, 8)
    return (word * 0x0102040810204080ULL) >> 56


cdef void _fill_tables() noexcept:
    cdef uint8_t flags[8]
    cdef Py_ssize_t bits, place, pattern
    for bits in range(256):
        for place in range(8):
            flags[place] = bits >> place & 1
        pattern = _pattern(flags)
        for place in range(8):
            _PLACES[pattern][_SET[pattern]] = place
            _SET[pattern] += flags[place]


_fill_tables()


cdef inline void _list_rows(
    const uint8_t* flags, Py_ssize_t size, bint wanted, int64_t first, int64_t* out, int64_t* end
) noexcept nogil:
    cdef Py_ssize_t row = 0, flip = 0 if wanted else 255, pattern, k
    cdef int64_t places[8]
    while row + 8 <= size and end - out >= 8:  # write eight, and keep those that count
        pattern = _pattern(flags + row) ^ flip
        for k in range(8):
            places[k] = _PLACES[pattern][k] + (first + row)
        for k in range(8):
            out[k] = places[k]
        out += _SET[pattern]
        row += 8
    while row < size and out < end:
        if row + 8 <= size and _pattern(flags + row) == flip:
            row += 8
        else:
            out[0] = first + row
            out += flags[row] == wanted
            row += 1


cdef avx2 _list_rows_avx2(
    const uint8_t* flags, Py_ssize_t size, bint wanted, int64_t first, int64_t* out, int64_t* end
) noexcept nogil:
    _list_rows(flags, size, wanted, first, out, end)


def list_rows(flags, bint wanted, int64_t first, out):
    """Fill ``out`` with the numbers, from ``first``, of the rows whose flag is ``wanted``."""
    cdef const uint8_t* source = <uint8_t*>vector_data(flags, cnp.NPY_BOOL)
    cdef int64_t* start = <int64_t*>writable_data(out, cnp.NPY_INT64)
    cdef int64_t* end = start + len(out)
    cdef Py_ssize_t size = len(flags)
    with nogil:
        if use_avx2():
            _list_rows_avx2(source, size, wanted, first, start, end)
        else:
            _list_rows(source, size, wanted, first, start, end)


cdef inline void _count_up(int64_t* out, int64_t start, int64_t stop) noexcept nogil:
    cdef int64_t row
    for row in range(start, stop):
        out[row - start] = row


cdef avx2 _count_up_avx2(int64_t* out, int64_t start, int64_t stop) noexcept nogil:
    _count_up(out, start, stop)


cdef int64_t* _append_range(int64_t* out, int64_t start, int64_t stop) noexcept:
    if use_avx2():
        _count_up_avx2(out, start, stop)
    else:
        _count_up(out, start, stop)
    return out + (stop - start)


def row_range(Py_ssize_t start, Py_ssize_t stop):
    """``np.arange(start, stop)``, which NumPy does not vectorise."""
    rows = new_vector(stop - start, cnp.NPY_INT64)
    _append_range(<int64_t*>cnp.PyArray_DATA(rows), start, stop)
    return rows


def hold_out(Py_ssize_t n_rows, tuple starts, Py_ssize_t length):
    """The rows outside, and those inside, ascending runs that are each ``length`` long."""
    cdef Py_ssize_t start, done = 0, left = len(starts) * length
    if not 0 <= length <= n_rows:
        raise ValueError("A run cannot be longer than the rows.")
    train = new_vector(n_rows - left, cnp.NPY_INT64)
    test = new_vector(left, cnp.NPY_INT64)
    cdef int64_t* outside = <int64_t*>cnp.PyArray_DATA(train)
    cdef int64_t* inside = <int64_t*>cnp.PyArray_DATA(test)
    for start in starts:
        if not done <= start <= n_rows - left:
            raise ValueError("The runs must ascend within the rows.")
        outside = _append_range(outside, done, start)
        done = start + length
        inside = _append_range(inside, start, done)
        left -= length
    _append_range(outside, done, n_rows)
    return train, test


cdef struct Table:
    const char* data
    Py_ssize_t size, stride


cdef inline bint _gather(
    Table table, const int64_t* rows, Py_ssize_t count, char* out, size_t width
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int64_t row
    cdef size_t ahead
    for i in range(count):
        if i + AHEAD < count:
            ahead = <size_t>table.data + <size_t>rows[i + AHEAD] * <size_t>table.stride
            prefetch(<void*>ahead)
            if width > 8:
                prefetch(<void*>(ahead + width - 1))
        row = rows[i]
        if <uint64_t>row >= <uint64_t>table.size:
            if not -table.size <= row < 0:
                return False
            row += table.size
        memcpy(out + i * width, table.data + row * table.stride, width)
    return True


def gather(cnp.ndarray source not None, indices, cnp.ndarray out not None):
    """``out[:] = source[indices]``, for plain data in which each row is contiguous."""
    cdef const int64_t* rows = <int64_t*>vector_data(indices, cnp.NPY_INT64)
    cdef Py_ssize_t count = len(indices)
    first = source[:1]
    if (
        first.dtype.hasobject
        or not first.flags.c_contiguous
        or not cnp.PyArray_CHKFLAGS(out, cnp.NPY_ARRAY_C_CONTIGUOUS | cnp.NPY_ARRAY_WRITEABLE)
        or out.dtype != first.dtype
        or out.nbytes != count * first.nbytes
    ):
        raise ValueError("gather needs contiguous rows of plain data, and room for them.")
    cdef Table table = Table(cnp.PyArray_BYTES(source), len(source), cnp.PyArray_STRIDE(source, 0))
    cdef char* target = cnp.PyArray_BYTES(out)
    cdef size_t width = first.nbytes
    cdef bint in_bounds
    with nogil:  # a constant width turns the copy into one move
        if width == 8:
            in_bounds = _gather(table, rows, count, target, 8)
        elif width == 4:
            in_bounds = _gather(table, rows, count, target, 4)
        elif width == 1:
            in_bounds = _gather(table, rows, count, target, 1)
        elif width == 16:
            in_bounds = _gather(table, rows, count, target, 16)
        else:
            in_bounds = _gather(table, rows, count, target, width)
    if not in_bounds:
        raise IndexError(f"A row index is out of bounds for {table.size} rows.")
