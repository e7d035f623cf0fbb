"""The Duquenne-Guigues basis, by Close-by-One in lectic order (Janostik, Konecny, Krajca 2021).

Premises are stored by attribute, so that one pass of word operations tests 1,024 of them at once.
"""

include "bitsets.pxi"
include "dispatch.pxi"

cdef enum:
    LANES = 16  # words in a block of premises
    BLOCK = 64 * LANES


cdef struct Level:
    Buffer rows  # the extent's rows
    Buffer closures  # per attribute, the closure of some subset of the intent with it


cdef struct Search:
    Py_ssize_t width, words, found, limit
    int64_t spent
    Level* levels
    Buffer implications  # (found, 2, words): premise and closure
    Buffer blocks  # (blocks, width, LANES): the premises that have each attribute
    word* scratch  # (2, words)
    int32_t* listed  # (width,)


cdef int record(Search* search, const word* premise, const word* closure) except -1 nogil:
    cdef Py_ssize_t words = search.words, number = search.found, size = search.width * LANES, j
    if number >= search.limit:
        past_the_limit()
    cdef word* pair = reserve_words(&search.implications, (number + 1) * 2 * words)
    cdef word* block = reserve_words(&search.blocks, (number // BLOCK + 1) * size)
    assign(pair + 2 * number * words, premise, words)
    assign(pair + (2 * number + 1) * words, closure, words)
    block += number // BLOCK * size
    if number % BLOCK == 0:
        memset(block, 0, size * sizeof(word))
    for j in range(search.width):
        if has(premise, j):
            put(block + j * LANES, number % BLOCK)
    search.found += 1
    return 0


cdef wide_void fire(
    const word* block, const int32_t* listed, Py_ssize_t fresh, Py_ssize_t count, word* fired
) noexcept nogil:
    """The premises with one of the first `fresh` listed attributes, and none of the others."""
    cdef word wanted[LANES]
    cdef word barred[LANES]
    cdef Py_ssize_t i, lane
    for lane in range(LANES):
        wanted[lane] = barred[lane] = 0
    for i in range(fresh):
        for lane in range(LANES):
            wanted[lane] |= block[<Py_ssize_t>listed[i] * LANES + lane]
    for i in range(fresh, count):
        for lane in range(LANES):
            barred[lane] |= block[<Py_ssize_t>listed[i] * LANES + lane]
    for lane in range(LANES):
        fired[lane] = wanted[lane] & ~barred[lane]


cdef inline bint adds_earlier(const word* a, const word* intent, Py_ssize_t bit) noexcept nogil:
    """Whether `a` has an attribute before `bit` that `intent` lacks."""
    cdef Py_ssize_t w
    for w in range((bit >> 6) + 1):
        if a[w] & ~intent[w] & first_bits(bit, w):
            return True
    return False


cdef inline Py_ssize_t list_bits(word bits, Py_ssize_t w, int32_t* out) noexcept nogil:
    cdef Py_ssize_t count = 0
    while bits:
        out[count] = <int32_t>(64 * w + lowest_bit(bits))
        bits &= bits - 1
        count += 1
    return count


cdef int is_pseudo_intent(
    Width* tag, Search* search, word* grown, const word* intent, const word* closure,
    Py_ssize_t attribute,
) except -1 nogil:
    """Close `grown` under the basis so far: true if it stops short of `closure`, in its turn."""
    cdef Py_ssize_t words = fixed(tag, search.words), fresh, count, block, lane, number, w
    cdef word* applied = search.scratch + words  # every premise within this has been used
    cdef const word* implications = <word*>search.implications.data
    cdef word fired[LANES]
    cdef word bits
    assign(applied, intent, words)
    while not equal(grown, closure, words):
        if equal(grown, applied, words):
            return True
        fresh = 0
        for w in range(words):
            fresh += list_bits(grown[w] & ~applied[w], w, search.listed + fresh)
        count = fresh
        for w in range(words):
            count += list_bits(first_bits(search.width, w) & ~grown[w], w, search.listed + count)
        assign(applied, grown, words)
        for block in range((search.found + BLOCK - 1) // BLOCK):
            fire(
                <word*>search.blocks.data + block * search.width * LANES,
                search.listed, fresh, count, fired,
            )
            for lane in range(LANES):
                bits = fired[lane]
                while bits:
                    number = block * BLOCK + 64 * lane + lowest_bit(bits)
                    bits &= bits - 1
                    unite(grown, implications + (2 * number + 1) * words, words)
            if adds_earlier(grown, intent, attribute):
                return False
            spend(&search.spent, 4 * count)
    return False


cdef int descend(
    Width* tag, Search* search, Level* level, const word* intent, Py_ssize_t count,
    Py_ssize_t first,
) except -1 nogil:
    """Visit the intents and pseudo-intents that add attributes from `first` on to `intent`."""
    cdef Py_ssize_t words = fixed(tag, search.words), kept, i, j
    cdef const word* rows = <word*>level.rows.data
    cdef word* below = reserve_words(&level[1].rows, (count + 1) * words)
    cdef word* closures = reserve_words(&level[1].closures, search.width * words)
    cdef word* grown = search.scratch
    cdef const word* inherited
    cdef word* closure
    for j in range(search.width - 1, first - 1, -1):
        if has(intent, j):
            continue
        spend(&search.spent, (count + 4) * words + search.width)
        inherited, closure = <word*>level.closures.data + j * words, closures + j * words
        assign(grown, intent, words)
        put(grown, j)
        # A pseudo-intent contains the closure of each subset, unless that is its own closure.
        if not within(intent, inherited, words):
            if adds_earlier(inherited, intent, j):
                assign(closure, inherited, words)
                continue
            unite(grown, inherited, words)
        kept = 0
        for i in range(count):
            assign(below + kept * words, rows + i * words, words)
            kept += has(rows + i * words, j)
        fill(closure, search.width, words)
        for i in range(kept):
            intersect(closure, below + i * words, words)
        if is_pseudo_intent(tag, search, grown, intent, closure, j):
            record(search, grown, closure)
        if kept and not adds_earlier(closure, intent, j):
            descend(tag, search, level + 1, closure, kept, j + 1)
    return 0


cdef int search_all(Search* search, const word* rows, Py_ssize_t count) except -1 nogil:
    cdef Py_ssize_t words = search.words, width = search.width, i
    cdef Level* root = search.levels
    cdef word* own = reserve_words(&root.rows, count * words)
    cdef word* nothing = reserve_words(&root.closures, (width + 2) * words)
    cdef word* top = nothing + (width + 1) * words
    memset(nothing, 0, (width + 1) * words * sizeof(word))
    fill(top, width, words)
    for i in range(count):
        assign(own + i * words, rows + i * words, words)
        intersect(top, rows + i * words, words)
    if not equal(top, nothing, words):
        record(search, nothing, top)
    if words == 1:
        return descend(<OneWord*>NULL, search, root, top, count, 0)
    if words == 2:
        return descend(<TwoWords*>NULL, search, root, top, count, 0)
    return descend(<ManyWords*>NULL, search, root, top, count, 0)


def canonical_basis(const word[:, ::1] rows, Py_ssize_t width, Py_ssize_t limit):
    """(implications, 2, words): each pseudo-intent and its closure. OverflowError past `limit`."""
    cdef const word* data = first_word(rows, width)
    cdef Py_ssize_t words = rows.shape[1], depth
    cdef Search search
    memset(&search, 0, sizeof(search))
    search.width, search.words, search.limit = width, words, limit
    try:
        search.levels = <Level*>zeroed(width + 2, sizeof(Level))
        search.scratch = <word*>zeroed(2 * words, sizeof(word))
        search.listed = <int32_t*>zeroed(width, sizeof(int32_t))
        with nogil:
            search_all(&search, data, rows.shape[0])
        return exported(search.implications.data, 2 * search.found, words).reshape(-1, 2, words)
    finally:
        if search.levels:
            for depth in range(width + 2):
                free(search.levels[depth].rows.data)
                free(search.levels[depth].closures.data)
        free(search.levels)
        free(search.scratch)
        free(search.listed)
        free(search.implications.data)
        free(search.blocks.data)
