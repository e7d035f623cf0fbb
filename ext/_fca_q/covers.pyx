"""The cover relation of a finished list of closed sets, by Lindig's (2000) neighbour test.

That test closes every candidate attribute. Ordered scales have many candidates and few covers,
so a large extent first has a few covers peeled off, each with the candidates that lie below it.
"""

include "bitsets.pxi"

cdef enum:
    PEELED = 3  # covers at most
    FEW_ROWS = 12  # peeling does not pay on so small an extent, nor on sets of one word


cdef struct Family:
    const word* rows  # (count, words)
    const word* columns  # (width, span)
    const word* closed
    Py_ssize_t count, width, words, span
    Index index


cdef struct Run:
    Buffer path  # per ancestor: its closed set, then its extent
    Buffer members  # the rows in the current extent
    Buffer pairs
    word* closures  # (width + 3, words); the last three are scratch
    Py_ssize_t depth, found
    int64_t spent


cdef inline Py_ssize_t gather(
    Width* tag, const Family* family, Run* run, const word* closed
) except -1 nogil:
    """Copy out the rows that contain `closed`, starting from the nearest subset on the path."""
    cdef Py_ssize_t words = fixed(tag, family.words), span = family.span, step = words + span
    cdef Py_ssize_t count = 0, row, w
    cdef word* path = reserve_words(&run.path, (run.depth + 2) * step)
    cdef word* members = <word*>run.members.data
    cdef word bits
    while run.depth and not within(path + run.depth * step, closed, words):
        run.depth -= 1
    cdef const word* above = path + run.depth * step
    run.depth += 1
    cdef word* extent = path + run.depth * step + words
    assign(extent - words, closed, words)
    assign(extent, above + words, span)
    for w in range(words):
        bits = closed[w] & ~above[w]
        while bits:
            intersect(extent, family.columns + (64 * w + lowest_bit(bits)) * span, span)
            bits &= bits - 1
    for w in range(span):
        bits = extent[w]
        while bits:
            row = 64 * w + lowest_bit(bits)
            assign(members + count * words, family.rows + row * words, words)
            bits &= bits - 1
            count += 1
    return count


cdef inline int link(
    Width* tag, const Family* family, Run* run, Py_ssize_t smaller, const word* larger
) except -1 nogil:
    cdef int32_t* pair = <int32_t*>(reserve_words(&run.pairs, run.found + 1) + run.found)
    pair[0] = <int32_t>smaller
    pair[1] = slot_of(&family.index, family.closed, larger, fixed(tag, family.words))[0]
    run.found += 1
    return 0


cdef inline void peel(
    const word* members, Py_ssize_t count, word* candidates, word* cover, word* elsewhere,
    Py_ssize_t words,
) noexcept nogil:
    """Narrow `cover` by every row that leaves it a candidate. Keep the other rows' candidates."""
    cdef Py_ssize_t i, w
    cdef word shared, taken
    fill(elsewhere, 0, words)
    for i in range(count):
        shared = 0
        for w in range(words):
            shared |= members[i * words + w] & candidates[w] & cover[w]
        taken = -<word>(shared != 0)
        for w in range(words):
            cover[w] &= members[i * words + w] | ~taken
            elsewhere[w] |= members[i * words + w] & ~taken
    intersect(candidates, elsewhere, words)


cdef int cover_range(
    Width* tag, const Family* family, Run* run, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil:
    cdef Py_ssize_t words = fixed(tag, family.words), number, count, before, i, j, w
    cdef word* closures = run.closures
    cdef word* candidates = closures + family.width * words
    cdef word* full = candidates + words
    cdef word* spare = full + words
    cdef const word* members = reserve_words(&run.members, family.count * words)
    cdef word* root = reserve_words(&run.path, words + family.span)
    cdef const word* closed
    cdef word bits
    fill(root, 0, words)
    fill(root + words, family.count, family.span)
    fill(full, family.width, words)
    for number in range(start, stop):
        closed = family.closed + number * words
        count = gather(tag, family, run, closed)
        before = run.found
        fill(candidates, 0, words)
        for i in range(count):
            unite(candidates, members + i * words, words)
        for w in range(words):
            candidates[w] &= ~closed[w]
        for i in range(PEELED if words > 1 and count > FEW_ROWS else 0):
            if not overlap(candidates, full, words):
                break
            assign(closures, full, words)
            peel(members, count, candidates, closures, spare, words)
            link(tag, family, run, number, closures)
        spend(&run.spent, PEELED * count * words + family.span + 32)
        for w in range(words):
            bits = candidates[w]
            if not bits:
                continue
            while bits:
                assign(closures + (64 * w + lowest_bit(bits)) * words, full, words)
                bits &= bits - 1
            for i in range(count):
                bits = members[i * words + w] & candidates[w]
                while bits:
                    j = 64 * w + lowest_bit(bits)
                    bits &= bits - 1
                    intersect(closures + j * words, members + i * words, words)
            spend(&run.spent, 8 * count * words)
        for w in range(words):
            bits = candidates[w]
            while bits:
                j = 64 * w + lowest_bit(bits)
                bits &= bits - 1
                drop(candidates, j)
                if not overlap(closures + j * words, candidates, words):
                    put(candidates, j)
                    link(tag, family, run, number, closures + j * words)
        if run.found == before and not equal(closed, full, words):
            link(tag, family, run, number, full)
    return 0


cdef class CoverSearch:
    """Finds covers among `closed`, all the intersections of `rows`. Threads may share it.

    `columns` is `rows` transposed.
    """

    cdef Family family
    cdef object arrays
    cdef Py_ssize_t size

    def __cinit__(
        self, const word[:, ::1] rows, const word[:, ::1] columns, const word[:, ::1] closed
    ):
        cdef Family* family = &self.family
        cdef Py_ssize_t words = rows.shape[1], width = columns.shape[0], i
        cdef int64_t spent = 0
        self.arrays, self.size = (rows, columns, closed), closed.shape[0]
        family.count, family.width = rows.shape[0], width
        family.words, family.span = words, columns.shape[1]
        family.rows = first_word(rows, width)
        family.columns = first_word(columns, family.count)
        family.closed = first_word(closed, width)
        with nogil:
            clear_index(&family.index, self.size)
            for i in range(self.size):
                slot_of(&family.index, family.closed, family.closed + i * words, words)[0] = i
                spend(&spent, 16 + words)

    def __dealloc__(self):
        free(self.family.index.slots.data)

    def pairs(self, Py_ssize_t start, Py_ssize_t stop):
        """(edges, 2): each closed set numbered in [start, stop) with each least larger one."""
        cdef Run run
        cdef Family* family = &self.family
        memset(&run, 0, sizeof(run))
        start, stop = max(start, 0), min(stop, self.size)
        try:
            run.closures = <word*>zeroed((family.width + 3) * family.words, sizeof(word))
            with nogil:
                if family.words == 1:
                    cover_range(<OneWord*>NULL, family, &run, start, stop)
                elif family.words == 2:
                    cover_range(<TwoWords*>NULL, family, &run, start, stop)
                else:
                    cover_range(<ManyWords*>NULL, family, &run, start, stop)
            return exported(run.pairs.data, run.found, 1).view(np.int32)
        finally:
            free(run.closures)
            free(run.path.data)
            free(run.members.data)
            free(run.pairs.data)
