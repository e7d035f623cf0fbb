"""Split delimited text into cells, each held as the number of its distinct text."""

from libc.stdint cimport int8_t, int32_t, uint8_t, uint64_t

import numpy as np

cdef enum:
    SLOTS = 65536
    QUOTE = 34
    SPACE = 32
    TAB = 9
    CR = 13
    LF = 10


def split(bytes data, uint8_t delimiter, clean):
    """The cells of UTF-8 text as (codes, cells in each row, code of each text).

    Code 0 is the empty text. A space as delimiter stands for any run of spaces and tabs. Texts
    are stripped, and those that begin with an apostrophe or an equals sign pass through `clean`.
    Raises ValueError(row) at a quote that is never closed.
    """
    cdef const uint8_t* text = data  # ends with a NUL, so that looking one byte ahead is safe
    cdef Py_ssize_t size = len(data), at, start, end, k, closed
    cdef Py_ssize_t breaks = 1, gaps = 0, cells = 0, rows = 0, row_start = 0
    cdef bint spaced = delimiter == SPACE, quoted
    cdef uint8_t other = TAB if spaced else delimiter
    cdef uint8_t[256] stops
    cdef uint64_t key, slot = 0
    cdef int32_t code
    cdef str cell
    cdef dict known = {"": 0}
    for at in range(size):
        breaks += (text[at] == LF) | (text[at] == CR)
        gaps += (text[at] == delimiter) | (text[at] == other)
    for k in range(256):
        stops[k] = k in (delimiter, other, CR, LF)

    # Cells of up to seven bytes are found again by their bytes, with no Python object made.
    cdef uint64_t slots = SLOTS if size > SLOTS else 256
    cdef uint64_t[::1] keys = np.zeros(slots, np.uint64)
    cdef int32_t[::1] cached = np.zeros(slots, np.int32)
    all_codes, all_widths = np.empty(gaps + breaks, np.int32), np.empty(breaks, np.int32)
    cdef int32_t[::1] codes = all_codes, widths = all_widths

    at = 0
    while at < size or cells > row_start:
        while text[at] == SPACE or (spaced and text[at] == TAB):
            at += 1
        start = closed = at
        quoted = text[at] == QUOTE
        if quoted:
            at += 1
            while at < size and (text[at] != QUOTE or text[at + 1] == QUOTE):
                at += 2 if text[at] == QUOTE else 1
            if at >= size:
                raise ValueError(rows + 1)
            closed = at
        while at < size and not stops[text[at]]:
            at += 1
        end = at

        key = 0
        if end - start < 8:
            key = end - start
            for k in range(start, end):
                key = key << 8 | text[k]
            slot = (key * 0x9E3779B97F4A7C15ULL) >> 48 & (slots - 1)
        if end - start < 8 and keys[slot] == key:
            code = cached[slot]
        else:
            if quoted and not data[closed + 1 : end].strip():
                cell = (<const char*>text)[start + 1 : closed].decode("utf-8").replace('""', '"')
            else:
                cell = (<const char*>text)[start:end].decode("utf-8")
                if quoted and ("\n" in cell or "\r" in cell):
                    raise ValueError(rows + 1)
            cell = cell.strip()
            if cell and cell[0] in "'=":
                cell = clean(cell)
            code = known.setdefault(cell, len(known))
            if key:
                keys[slot], cached[slot] = key, code
        codes[cells] = code
        cells += 1

        while spaced and (text[at] == SPACE or text[at] == TAB):
            at += 1
        if at >= size or text[at] == LF or text[at] == CR:
            widths[rows] = cells - row_start
            rows, row_start = rows + 1, cells
            at += 2 if text[at] == CR and text[at + 1] == LF else 1
        elif not spaced:
            at += 1
    return all_codes[:cells], all_widths[:rows], known


def renumber(const int32_t[:] codes, Py_ssize_t count):
    """Number codes below `count` in order of first appearance: (new codes, old code of each)."""
    cdef Py_ssize_t row
    cdef int32_t found = 0
    new_codes, old_codes = np.empty(codes.shape[0], np.int32), np.empty(count, np.int32)
    cdef int32_t[::1] new = new_codes, old = old_codes, seen = np.zeros(count, np.int32)
    for row in range(codes.shape[0]):
        if not seen[codes[row]]:
            old[found] = codes[row]
            found += 1
            seen[codes[row]] = found
        new[row] = seen[codes[row]] - 1
    return new_codes, old_codes[:found]


def survey(const int32_t[:, ::1] codes):
    """Which rows, and which columns, hold any text."""
    cdef Py_ssize_t row, column
    cdef int32_t any_text
    in_row, in_column = np.empty(codes.shape[0], np.int8), np.zeros(codes.shape[1], np.int32)
    cdef int8_t[::1] rows = in_row
    cdef int32_t[::1] columns = in_column
    for row in range(codes.shape[0]):
        any_text = 0
        for column in range(codes.shape[1]):
            any_text |= codes[row, column]
            columns[column] |= codes[row, column]
        rows[row] = any_text != 0
    return in_row.view(bool), in_column != 0


def look_up(const int8_t[::1] values, const int32_t[:, :] codes):
    """`values[codes]`, without NumPy's copy of the codes as 64-bit indices."""
    cdef Py_ssize_t row, column
    found = np.empty((codes.shape[0], codes.shape[1]), np.int8)
    cdef int8_t[:, ::1] out = found
    for row in range(codes.shape[0]):
        for column in range(codes.shape[1]):
            out[row, column] = values[codes[row, column]]
    return found
