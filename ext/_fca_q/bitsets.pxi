# Bit sets as runs of 64-bit words, growable buffers and a hash index, for the lattice kernels.
# Bit k of a set is bit k % 64 of word k // 64. A set has at least one word; spare bits are zero.

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcpy, memset

import numpy as np

ctypedef uint64_t word

cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    static __inline int lowest_bit(unsigned __int64 bits) {
        unsigned long bit;
        _BitScanForward64(&bit, bits);
        return (int)bit;
    }
    #else
    #define lowest_bit __builtin_ctzll
    #endif
    """
    int lowest_bit(word bits) noexcept nogil

# A function that takes a `Width*` is compiled three times, so that the loops over the words of
# a set unroll in the two common cases. The pointer is only a tag, and always NULL.
cdef struct OneWord:
    char unused
cdef struct TwoWords:
    char unused
cdef struct ManyWords:
    char unused
ctypedef fused Width:
    OneWord
    TwoWords
    ManyWords


cdef inline Py_ssize_t fixed(Width* tag, Py_ssize_t words) noexcept nogil:
    if Width is OneWord:
        return 1
    elif Width is TwoWords:
        return 2
    else:
        return words


cdef inline Py_ssize_t words_for(Py_ssize_t bits) noexcept nogil:
    return (bits + 63) >> 6 if bits else 1


cdef inline bint has(const word* a, Py_ssize_t bit) noexcept nogil:
    return a[bit >> 6] >> (bit & 63) & 1


cdef inline void put(word* a, Py_ssize_t bit) noexcept nogil:
    a[bit >> 6] |= <word>1 << (bit & 63)


cdef inline void drop(word* a, Py_ssize_t bit) noexcept nogil:
    a[bit >> 6] &= ~(<word>1 << (bit & 63))


cdef inline word first_bits(Py_ssize_t bits, Py_ssize_t w) noexcept nogil:
    """Word `w` of the set {0, ..., bits - 1}."""
    if bits >= 64 * (w + 1):
        return ~<word>0
    return (<word>1 << (bits & 63)) - 1 if bits > 64 * w else 0


cdef inline void fill(word* a, Py_ssize_t bits, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(words):
        a[w] = first_bits(bits, w)


cdef inline void assign(word* a, const word* b, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(words):
        a[w] = b[w]


cdef inline void intersect(word* a, const word* b, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(words):
        a[w] &= b[w]


cdef inline void unite(word* a, const word* b, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(words):
        a[w] |= b[w]


cdef inline bint equal(const word* a, const word* b, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(words):
        if a[w] != b[w]:
            return False
    return True


cdef inline bint within(const word* a, const word* b, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(words):
        if a[w] & ~b[w]:
            return False
    return True


cdef inline bint overlap(const word* a, const word* b, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(words):
        if a[w] & b[w]:
            return True
    return False


cdef inline word mix(word state, word bits) noexcept nogil:
    """One step of a hash. Take a slot from the high bits of the last step."""
    state ^= bits
    return (state ^ state >> 29) * <word>0x9E3779B97F4A7C15ULL


# The slow paths take the GIL in functions of their own, which keeps it out of the hot ones.
cdef int out_of_memory() except -1 with gil:
    raise MemoryError("not enough memory for this lattice")


cdef int past_the_limit() except -1 with gil:
    raise OverflowError


cdef int check_signals() except -1 with gil:
    return PyErr_CheckSignals()


cdef inline int spend(int64_t* spent, int64_t steps) except -1 nogil:
    """Count work, and look for Ctrl-C every few hundredths of a second."""
    spent[0] += steps
    if spent[0] > 1 << 23:
        spent[0] = 0
        check_signals()
    return 0


cdef struct Buffer:
    void* data
    size_t size


cdef void* enlarge(Buffer* buffer, size_t size) except NULL nogil:
    size += size // 2 + 64
    cdef void* data = realloc(buffer.data, size)
    if data == NULL:
        out_of_memory()
    buffer.data, buffer.size = data, size
    return data


cdef inline void* reserve(Buffer* buffer, size_t size) except NULL nogil:
    """The buffer's memory, with room for `size` bytes. Its contents stay, but may move."""
    return buffer.data if size < buffer.size else enlarge(buffer, size)


cdef inline word* reserve_words(Buffer* buffer, size_t count) except NULL nogil:
    return <word*>reserve(buffer, count * sizeof(word))


cdef void* zeroed(size_t count, size_t size) except NULL nogil:
    cdef void* data = calloc(count + 1, size)
    if data == NULL:
        out_of_memory()
    return data


cdef object exported(const void* data, Py_ssize_t count, Py_ssize_t words):
    """A copy of `count` sets, as a (count, words) array."""
    cdef word[:, ::1] view
    array = np.empty((count, words), np.uint64)
    if count:
        view = array
        memcpy(&view[0, 0], data, count * words * sizeof(word))
    return array


cdef const word* first_word(const word[:, ::1] sets, Py_ssize_t bits) except? NULL:
    """Where the sets begin, after checking that they are of the size for `bits` bits."""
    if bits < 0 or sets.shape[1] != words_for(bits):
        raise ValueError(f"sets of {bits} bits do not take {sets.shape[1]} words")
    return &sets[0, 0] if sets.shape[0] else NULL


# Open addressing over sets that are stored elsewhere. A slot holds a set's number, or -1.
cdef struct Index:
    Buffer slots
    size_t size
    int shift


cdef inline int clear_index(Index* index, size_t count) except -1 nogil:
    """Empty the index and size it for `count` sets."""
    cdef int bits = 3
    while (<size_t>1 << bits) < 2 * count:
        bits += 1
    memset(reserve(&index.slots, sizeof(int32_t) << bits), 0xFF, sizeof(int32_t) << bits)
    index.size, index.shift = <size_t>1 << bits, 64 - bits
    return 0


cdef inline int32_t* slot_of(
    const Index* index, const word* sets, const word* key, Py_ssize_t words
) noexcept nogil:
    """The slot that holds `key`, or the empty one where it belongs."""
    cdef int32_t* slots = <int32_t*>index.slots.data
    cdef word state = 0
    cdef Py_ssize_t w
    for w in range(words):
        state = mix(state, key[w])
    cdef size_t at = state >> index.shift
    while slots[at] >= 0 and not equal(sets + slots[at] * words, key, words):
        at = (at + 1) & (index.size - 1)
    return slots + at
