"""Split delimited text into cells, each held as the number of its distinct text."""

from cpython.unicode cimport Py_UNICODE_ISSPACE
from libc.stdint cimport int8_t, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

import numpy as np

cdef enum:
    QUOTE = 34
    APOSTROPHE = 39
    EQUALS = 61
    SPACE = 32
    TAB = 9
    CR = 13
    LF = 10
    WATCHED = 64  # columns that are watched for texts that never repeat
    NUMBERS = 1 << 22  # whole numbers below this are found by value, with no hashing


cdef inline uint32_t hash_of(const uint8_t* text, Py_ssize_t size) noexcept:
    """Texts that differ only at the end, as serial numbers do, get slots close together."""
    cdef uint64_t mixed = size
    cdef Py_ssize_t at
    for at in range(size - 1):
        mixed = (mixed ^ text[at]) * 0x9E3779B97F4A7C15ULL
    return <uint32_t>(mixed >> 32) + text[size - 1]


cdef inline Py_ssize_t number_of(const uint8_t* text, Py_ssize_t size) noexcept:
    """The value of three to seven digits with no leading zero, or else 0."""
    cdef Py_ssize_t at, value = 0
    if size < 3 or size > 7 or text[0] == c"0":
        return 0
    for at in range(size):
        if <uint8_t>(text[at] - c"0") > 9:
            return 0
        value = 10 * value + text[at] - c"0"
    return value


cdef class Texts:
    """Texts, numbered from 0 (the empty one). None is a Python object until asked for.

    They are all different, unless `loose`.
    """

    cdef uint8_t[::1] store
    cdef uint32_t[::1] ends  # text k is store[ends[k - 1]:ends[k]]
    cdef uint64_t[::1] slots  # a hash in the high half and a code in the low; 0 if free
    cdef int32_t[::1] numbers  # the code of each small number; 0 if not met
    cdef Py_ssize_t count, hashed
    cdef readonly bint loose

    def __init__(self, Py_ssize_t size, Py_ssize_t most):
        self.store, self.ends = np.empty(size + 1, np.uint8), np.empty(most + 1, np.uint32)
        self.slots, self.numbers = np.zeros(512, np.uint64), np.zeros(min(most, NUMBERS), np.int32)
        self.ends[0], self.count = 0, 1

    def __len__(self):
        return self.count

    cdef inline int32_t code(self, const uint8_t* text, Py_ssize_t size, bint add) except -2:
        if size == 0:
            return 0
        cdef Py_ssize_t value = number_of(text, size)
        if 0 < value < self.numbers.shape[0]:
            if add and not self.numbers[value]:
                self.numbers[value] = self.append(text, size)
            return self.numbers[value] or -1
        cdef uint64_t hashed = hash_of(text, size), mask = self.slots.shape[0] - 1
        cdef uint64_t slot = hashed & mask
        cdef Py_ssize_t at, start
        cdef int32_t code
        while self.slots[slot]:
            if self.slots[slot] >> 32 == hashed:
                code = <int32_t>self.slots[slot]
                start, at = self.ends[code - 1], 0
                if self.ends[code] - start == size:
                    while at < size and self.store[start + at] == text[at]:
                        at += 1
                    if at == size:
                        return code
            slot = (slot + 1) & mask
        if not add:
            return -1
        code = self.append(text, size)
        self.slots[slot] = hashed << 32 | <uint64_t>code
        self.hashed += 1
        if 2 * self.hashed > self.slots.shape[0]:
            self.grow()
        return code

    cdef inline int32_t append(self, const uint8_t* text, Py_ssize_t size) noexcept:
        cdef Py_ssize_t start = self.ends[self.count - 1]
        memcpy(&self.store[start], text, size)
        self.ends[self.count] = start + size
        self.count += 1
        return self.count - 1

    cdef grow(self):
        cdef uint64_t[::1] old = self.slots
        cdef uint64_t slot, mask = 4 * old.shape[0] - 1
        cdef Py_ssize_t at
        self.slots = np.zeros(mask + 1, np.uint64)
        for at in range(old.shape[0]):
            if old[at]:
                slot = old[at] >> 32 & mask
                while self.slots[slot]:
                    slot = (slot + 1) & mask
                self.slots[slot] = old[at]

    def meanings(self, dict known, int8_t otherwise):
        """For each code, the value that `known` gives its text."""
        cdef bytes data
        cdef int32_t code
        values = np.full(self.count, otherwise, np.int8)
        for text, value in known.items():
            data = text.encode()
            code = self.code(data, len(data), False)
            if code >= 0:
                values[code] = value
        return values

    def pick(self, const int32_t[:] codes):
        """The texts of some codes."""
        cdef const char* store = <const char*>&self.store[0]
        cdef Py_ssize_t at
        return [
            store[self.ends[codes[at] - 1] : self.ends[codes[at]]].decode("utf-8")
            if codes[at]
            else ""
            for at in range(codes.shape[0])
        ]


cdef inline bint is_space(const uint8_t* text) noexcept:
    """Whether a UTF-8 character is a space of any kind. None takes four bytes."""
    cdef Py_UCS4 character = text[0]
    if text[0] >= 0xE0:
        character = (text[0] & 31) << 12 | (text[1] & 63) << 6 | text[2] & 63
    elif text[0] >= 0xC0:
        character = (text[0] & 31) << 6 | text[1] & 63
    return Py_UNICODE_ISSPACE(character)


cdef inline bint needs_cleaning(const uint8_t* text, Py_ssize_t start, Py_ssize_t end) noexcept:
    """Whether a cell may begin with a guard, or has a space at an end."""
    end -= 1
    while end > start and text[end] >> 6 == 2:
        end -= 1
    return text[start] in (APOSTROPHE, EQUALS) or is_space(text + start) or is_space(text + end)


def split(bytes data, uint8_t delimiter, clean):
    """The cells of UTF-8 text as (codes, cells in each row, `Texts`).

    A space as delimiter stands for any run of spaces and tabs. Texts are stripped, and those that
    begin with an apostrophe or an equals sign pass through `clean`, which must not lengthen them.
    Raises ValueError(row) at a quote that is never closed.
    """
    cdef const uint8_t* text = data  # ends with a NUL, so that looking one byte ahead is safe
    cdef Py_ssize_t size = len(data), at, start, end, closed
    cdef Py_ssize_t cells = 0, rows = 0, row_start = 0, column, known
    cdef Py_ssize_t[::1] fresh = np.zeros(WATCHED, np.intp)  # new texts in each column
    cdef uint32_t breaks = 1, gaps = 0
    cdef bint spaced = delimiter == SPACE, quoted, escaped
    cdef uint8_t other = TAB if spaced else delimiter
    cdef uint8_t[256] stops
    cdef int32_t[256] single  # the code of each one-byte cell, once it has been met
    cdef int32_t code
    cdef str cell
    cdef bytes cleaned
    if size >= 2**31 - 1:
        raise OverflowError("the text is too long")
    for at in range(size):
        breaks += (text[at] == LF) | (text[at] == CR)
        gaps += (text[at] == delimiter) | (text[at] == other)
    for at in range(256):
        stops[at], single[at] = at in (delimiter, other, CR, LF), 0
    all_codes, all_widths = np.empty(gaps + breaks, np.int32), np.empty(breaks, np.int32)
    cdef int32_t[::1] codes = all_codes, widths = all_widths
    cdef Texts texts = Texts(size, gaps + breaks)

    at = 0
    while at < size or cells > row_start:
        while text[at] == SPACE or (spaced and text[at] == TAB):
            at += 1
        start = closed = at
        quoted, escaped = text[at] == QUOTE, False
        if quoted:
            at += 1
            while at < size and (text[at] != QUOTE or text[at + 1] == QUOTE):
                escaped |= text[at] == QUOTE
                at += 2 if text[at] == QUOTE else 1
            if at >= size:
                raise ValueError(rows + 1)
            closed = at
        while at < size and not stops[text[at]]:
            at += 1
        end = at
        while end > start and text[end - 1] == SPACE:
            end -= 1
        if quoted and (end == closed + 1 or not data[closed + 1 : end].decode().strip()):
            start, end = start + 1, closed
        elif quoted and (b"\n" in data[start:end] or b"\r" in data[start:end]):
            raise ValueError(rows + 1)

        column = cells - row_start
        if end == start:
            code = 0
        elif end == start + 1 and single[text[start]]:
            code = single[text[start]]
        elif escaped or needs_cleaning(text, start, end):
            cell = (<const char*>text)[start:end].decode("utf-8").strip()
            if escaped:
                cell = cell.replace('""', '"')
            cleaned = (clean(cell) if cell and cell[0] in "'=" else cell).encode()
            code = texts.code(cleaned, len(cleaned), True)
        elif column < WATCHED and fresh[column] > max(16384, rows - rows // 16) and end - start > 3:
            # Looking up a timestamp or a serial number only to find it new is slow.
            code, texts.loose = texts.append(text + start, end - start), True
            fresh[column] += 1
        else:
            known = texts.count
            code = texts.code(text + start, end - start, True)
            if column < WATCHED:
                fresh[column] += texts.count - known
            if end == start + 1:
                single[text[start]] = code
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
    return all_codes[:cells], all_widths[:rows], texts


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


def rising(const int32_t[::1] person, const int32_t[::1] item, Py_ssize_t items):
    """Whether the people of each item come in rising order, so that no pair stands twice."""
    cdef int32_t[::1] last = np.full(items, -1, np.int32)
    cdef Py_ssize_t row
    for row in range(person.shape[0]):
        if last[item[row]] >= person[row]:
            return False
        last[item[row]] = person[row]
    return True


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


def tally(const int8_t[:, ::1] scores, int8_t top):
    """How often each column holds each score from 0 to `top`, as (columns, top + 1)."""
    cdef Py_ssize_t row, column
    found = np.zeros((scores.shape[1], top + 2), np.intp)
    cdef Py_ssize_t[:, ::1] counts = found
    for row in range(scores.shape[0]):
        for column in range(scores.shape[1]):
            counts[column, min(<uint8_t>scores[row, column], top + 1)] += 1
    return found[:, : top + 1]
