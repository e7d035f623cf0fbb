"""Every intersection of a context's rows, by Close-by-One (Kuznetsov 1993).

As in LCM (Uno, Kiyomi and Arimura 2004), one pass over a concept's rows closes all of its
extensions, rare attributes go first, and rows that agree on the attributes still open are merged.
"""

include "bitsets.pxi"


cdef struct Level:
    Buffer rows  # the open attributes, the barred attributes, then the merged rows
    Buffer children  # sort keys, then the closure of each child


cdef struct Search:
    Py_ssize_t words, found, limit
    int64_t spent
    Level* levels
    word* closures  # (width, words), all ones between uses
    word* counts  # (width,), zero between uses
    Buffer closed
    Index index


cdef inline int emit(Search* search, const word* closed, Py_ssize_t words) except -1 nogil:
    if search.found >= search.limit:
        past_the_limit()
    cdef word* found = reserve_words(&search.closed, (search.found + 1) * words)
    assign(found + search.found * words, closed, words)
    search.found += 1
    return 0


cdef inline Py_ssize_t select_rows(
    Width* tag, Search* search, const word* rows, Py_ssize_t count, Py_ssize_t attribute,
    Py_ssize_t expected, const word* open_bits, word* out,
) except -1 nogil:
    """Copy the rows that have `attribute`, intersecting those that agree on `open_bits`."""
    cdef Py_ssize_t words = fixed(tag, search.words), kept = 0, i, w
    cdef word state, differ
    cdef size_t at
    cdef word* row
    for i in range(count):
        assign(out + kept * words, rows + i * words, words)
        kept += has(rows + i * words, attribute)
    if expected < 6:
        return kept
    clear_index(&search.index, 2 * kept)
    cdef int32_t* slots = <int32_t*>search.index.slots.data
    count, kept = kept, 0
    for i in range(count):
        row = out + i * words
        state = 0
        for w in range(words):
            state = mix(state, row[w] & open_bits[w])
        at = state >> search.index.shift
        while slots[at] >= 0:
            differ = 0
            for w in range(words):
                differ |= (row[w] ^ out[slots[at] * words + w]) & open_bits[w]
            if not differ:
                intersect(out + slots[at] * words, row, words)
                break
            at = (at + 1) & (search.index.size - 1)
        else:
            slots[at] = <int32_t>kept
            assign(out + kept * words, row, words)
            kept += 1
    return kept


cdef int descend(Width* tag, Search* search, Level* level, Py_ssize_t count) except -1 nogil:
    """Emit the closed sets that add open attributes, and no barred one, to the level's own."""
    cdef Py_ssize_t words = fixed(tag, search.words), children = 0, most = 0, i, j, k, w, support
    cdef word* open_bits = <word*>level.rows.data
    cdef word* barred = open_bits + words
    cdef const word* rows = barred + words
    cdef word* closures = search.closures
    cdef word* counts = search.counts
    cdef word* closure
    cdef word* below
    cdef word bits, key, seen
    for w in range(words):
        seen = 0
        for i in range(count):
            bits = rows[i * words + w] & open_bits[w]
            seen |= bits
            while bits:
                j = 64 * w + lowest_bit(bits)
                bits &= bits - 1
                most += counts[j] == 0
                counts[j] += 1
                intersect(closures + j * words, rows + i * words, words)
        open_bits[w] = seen
        spend(&search.spent, 16 * count * words)

    cdef word* keys = reserve_words(&level.children, most * (words + 1))
    for w in range(words):
        bits = open_bits[w]
        while bits:
            j = 64 * w + lowest_bit(bits)
            bits &= bits - 1
            key = counts[j] << 32 | <word>j
            counts[j] = 0
            if overlap(closures + j * words, barred, words):
                drop(open_bits, j)
                fill(closures + j * words, 64 * words, words)
                continue
            k = children
            while k and keys[k - 1] > key:
                keys[k] = keys[k - 1]
                k -= 1
            keys[k] = key
            children += 1
    for k in range(children):
        closure = closures + <int32_t>keys[k] * words
        assign(keys + most + k * words, closure, words)
        fill(closure, 64 * words, words)

    for k in range(children):
        j, support = <int32_t>keys[k], keys[k] >> 32
        closure = keys + most + k * words
        if not overlap(closure, barred, words):
            emit(search, closure, words)
            if support > 1 and not within(open_bits, closure, words):
                below = reserve_words(&level[1].rows, (support + 3) * words)
                for w in range(words):
                    below[w] = open_bits[w] & ~closure[w]
                assign(below + words, barred, words)
                spend(&search.spent, count * words)
                support = select_rows(
                    tag, search, rows, count, j, support, below, below + 2 * words
                )
                descend(tag, search, level + 1, support)
        drop(open_bits, j)
        put(barred, j)
    return 0


cdef int search_all(
    Search* search, const word* rows, Py_ssize_t count, Py_ssize_t width
) except -1 nogil:
    cdef Py_ssize_t words = search.words, i, w
    cdef word* root = reserve_words(&search.levels.rows, (count + 2) * words)
    cdef word* top = root + words
    cdef bint has_full_row = False
    fill(root, width, words)
    fill(top, width, words)
    for i in range(count):
        assign(root + (i + 2) * words, rows + i * words, words)
        intersect(top, rows + i * words, words)
        has_full_row |= equal(root, rows + i * words, words)
    emit(search, top, words)
    for w in range(words):
        root[w] &= ~top[w]
        top[w] = 0
    memset(search.closures, 0xFF, width * words * sizeof(word))
    if words == 1:
        descend(<OneWord*>NULL, search, search.levels, count)
    elif words == 2:
        descend(<TwoWords*>NULL, search, search.levels, count)
    else:
        descend(<ManyWords*>NULL, search, search.levels, count)
    if count and not has_full_row:
        fill(root, width, words)
        emit(search, root, words)
    return 0


def closed_sets(const word[:, ::1] rows, Py_ssize_t width, Py_ssize_t limit):
    """The intersections of `rows`, depth first. OverflowError if there are more than `limit`."""
    cdef const word* data = first_word(rows, width)
    cdef Py_ssize_t depth
    cdef Search search
    memset(&search, 0, sizeof(search))
    search.words, search.limit = rows.shape[1], limit
    try:
        search.levels = <Level*>zeroed(width + 1, sizeof(Level))
        search.closures = <word*>zeroed(width * search.words, sizeof(word))
        search.counts = <word*>zeroed(width, sizeof(word))
        with nogil:
            search_all(&search, data, rows.shape[0], width)
        return exported(search.closed.data, search.found, search.words)
    finally:
        if search.levels:
            for depth in range(width + 1):
                free(search.levels[depth].rows.data)
                free(search.levels[depth].children.data)
        free(search.levels)
        free(search.closures)
        free(search.counts)
        free(search.closed.data)
        free(search.index.slots.data)


def distinct(const word[:, ::1] rows):
    """The rows without repeats, in order of first appearance."""
    cdef Py_ssize_t words = rows.shape[1], kept = 0, i
    cdef Index index = Index(Buffer(NULL, 0), 0, 0)
    cdef int32_t* slot
    array = np.empty((rows.shape[0], words), np.uint64)
    cdef word[:, ::1] out = array
    with nogil:
        clear_index(&index, rows.shape[0])
        for i in range(rows.shape[0]):
            slot = slot_of(&index, &out[0, 0], &rows[i, 0], words)
            if slot[0] < 0:
                slot[0] = <int32_t>kept
                assign(&out[kept, 0], &rows[i, 0], words)
                kept += 1
        free(index.slots.data)
    return array[:kept]


def transposed(const word[:, ::1] rows, Py_ssize_t width):
    """For each of the `width` bits, the set of the rows that have it."""
    cdef const word* data = first_word(rows, width)
    cdef Py_ssize_t words = rows.shape[1], i, w
    cdef word bits
    array = np.zeros((width, words_for(rows.shape[0])), np.uint64)
    cdef word[:, ::1] out = array
    with nogil:
        for i in range(rows.shape[0]):
            for w in range(words):
                bits = data[i * words + w]
                while bits:
                    put(&out[64 * w + lowest_bit(bits), 0], i)
                    bits &= bits - 1
    return array


def derived(const word[:, ::1] choices, const word[:, ::1] rows, Py_ssize_t width):
    """For each set of row numbers in `choices`, the intersection of those rows."""
    cdef const word* chosen = first_word(choices, rows.shape[0])
    cdef const word* data = first_word(rows, width)
    cdef Py_ssize_t words = rows.shape[1], span = choices.shape[1], i, w
    cdef int64_t spent = 0
    cdef word bits
    array = np.empty((choices.shape[0], words), np.uint64)
    cdef word[:, ::1] out = array
    with nogil:
        for i in range(choices.shape[0]):
            fill(&out[i, 0], width, words)
            for w in range(span):
                bits = chosen[i * span + w]
                while bits:
                    intersect(&out[i, 0], data + (64 * w + lowest_bit(bits)) * words, words)
                    bits &= bits - 1
            spend(&spent, 8 * span * words)
    return array
