"""A concept lattice in flat arrays, which takes one object at a time (Godin et al. 1995)."""

cimport cython

include "bitsets.pxi"
include "add_intent.pxi"


cdef int duplicate(Buffer* target, const void* data, size_t size) except -1:
    reserve(target, size)
    if size:
        memcpy(target.data, data, size)
    return 0


cdef void spread(word* sets, Py_ssize_t count, Py_ssize_t old, Py_ssize_t new) noexcept nogil:
    """Lengthen sets from `old` to `new` words each, in place."""
    cdef Py_ssize_t i, w
    for i in range(count - 1, -1, -1):
        for w in range(new - 1, -1, -1):
            sets[i * new + w] = sets[i * old + w] if w < old else 0


@cython.final
cdef class ConceptStore:
    """A context's rows and intents and, once `link` has been called, its cover edges.

    `objects` and `attributes` map names to numbers. They are kept here so that no Ctrl-C can
    fall between a change to the concepts and the change to the names.
    """

    cdef Store store
    cdef Buffer row_data
    cdef bint busy, has_full_row
    cdef readonly bint linked
    cdef readonly dict objects, attributes

    def __cinit__(
        self,
        dict objects not None,
        dict attributes not None,
        const word[:, ::1] rows,
        const word[:, ::1] intents,
    ):
        cdef Store* store = &self.store
        cdef Py_ssize_t width = len(attributes), words = words_for(width), i
        if rows.shape[0] != len(objects):
            raise ValueError("there must be one row for each object")
        self.objects, self.attributes = objects, attributes
        store.size, store.words, store.bottom = intents.shape[0], words, -1
        duplicate(&self.row_data, first_word(rows, width), rows.shape[0] * words * sizeof(word))
        duplicate(&store.intents, first_word(intents, width), store.size * words * sizeof(word))
        cdef word* full = reserve_words(&store.key, words)
        fill(full, width, words)
        for i in range(rows.shape[0]):
            self.has_full_row |= equal(&rows[i, 0], full, words)
        for i in range(store.size - 1, -1, -1):
            if equal(intent_of(store, i), full, words):
                store.bottom = i
                break
        else:
            raise ValueError("the full set must be among the intents")

    def __dealloc__(self):
        free(self.row_data.data)
        free(self.store.intents.data)
        free(self.store.nodes.data)
        free(self.store.pool.data)
        free(self.store.index.slots.data)
        free(self.store.frames.data)
        free(self.store.pending.data)
        free(self.store.generators.data)
        free(self.store.key.data)

    cdef Store* idle(self) except NULL:
        if self.busy:
            raise RuntimeError("the lattice is in the middle of an add; guard it with a lock")
        return &self.store

    cdef Store* with_edges(self) except NULL:
        if not self.linked:
            raise RuntimeError("call link first")
        return self.idle()

    cdef object export(self, const word* sets, Py_ssize_t count):
        array = exported(sets, count, self.store.words)
        cdef Py_ssize_t words = words_for(len(self.attributes))
        # A refused add may have left the sets longer than the attributes need.
        return array if words == self.store.words else array[:, :words].copy()

    def __len__(self):
        return self.idle().size

    def rows(self):
        """(objects, words)."""
        self.idle()
        return self.export(<word*>self.row_data.data, len(self.objects))

    def intents(self, Py_ssize_t start, Py_ssize_t stop):
        """(concepts, words), for the concepts numbered in [start, stop)."""
        cdef Store* store = self.idle()
        if not 0 <= start <= stop <= store.size:
            raise IndexError("no such concepts")
        return self.export(intent_of(store, start), stop - start)

    def find(self, const word[:, ::1] sets):
        """The number of the concept that has each set as its intent, or -1."""
        array = np.empty(sets.shape[0], np.int32)
        cdef int32_t[::1] out = array
        cdef Store* store = self.idle()
        cdef const word* data = first_word(sets, len(self.attributes))
        cdef word* key = reserve_words(&store.key, store.words)
        cdef Py_ssize_t i
        if not store.index.size:
            reindex(store, store.size)
        fill(key, 0, store.words)
        for i in range(sets.shape[0]):
            assign(key, data + i * sets.shape[1], sets.shape[1])
            if equal(key, intent_of(store, store.bottom), store.words):
                out[i] = <int32_t>store.bottom
            else:
                out[i] = slot_of(&store.index, intent_of(store, 0), key, store.words)[0]
        return array

    def link(self, const int32_t[:] uppers, const int32_t[:] lowers):
        """Take the cover edges, unless another thread has already brought them."""
        if self.linked:
            return
        cdef Store* store = self.idle()
        cdef Py_ssize_t edges = uppers.shape[0], start = 0, i
        cdef Node* nodes = <Node*>reserve(&store.nodes, store.size * sizeof(Node))
        cdef int32_t* pool = <int32_t*>reserve(&store.pool, edges * 4)
        cdef Node* node
        memset(nodes, 0, store.size * sizeof(Node))
        for i in range(edges):
            if not (0 <= uppers[i] < store.size and 0 <= lowers[i] < store.size):
                raise ValueError("an edge names a concept that does not exist")
            nodes[lowers[i]].room += 1
        for i in range(store.size):
            nodes[i].start = start
            start += nodes[i].room
        for i in range(edges):
            node = nodes + lowers[i]
            pool[node.start + node.count] = uppers[i]
            node.count += 1
        store.pooled = store.edges = edges
        self.linked = True

    def edge_count(self):
        return self.with_edges().edges

    def edges(self):
        """(edges, 2): upper and lower concept numbers, in the order of the lower."""
        cdef Store* store = self.with_edges()
        cdef Py_ssize_t at = 0, lower, i
        cdef Node* node
        cdef Buffer pairs = Buffer(NULL, 0)
        cdef int32_t* out = <int32_t*>reserve_words(&pairs, store.edges)
        for lower in range(store.size):
            node = <Node*>store.nodes.data + lower
            for i in range(node.count):
                out[at], out[at + 1] = (<int32_t*>store.pool.data)[node.start + i], <int32_t>lower
                at += 2
        try:
            return exported(out, at // 2, 1).view(np.int32)
        finally:
            free(out)

    def uppers(self, Py_ssize_t concept):
        """The numbers of the concepts that cover one."""
        cdef Store* store = self.with_edges()
        if not 0 <= concept < store.size:
            raise IndexError("no such concept")
        cdef Node node = (<Node*>store.nodes.data)[concept]
        return [(<int32_t*>store.pool.data)[node.start + i] for i in range(node.count)]

    def copy(self):
        cdef Store* store = self.idle()
        cdef ConceptStore twin = ConceptStore(
            self.objects.copy(), self.attributes.copy(), self.rows(), self.intents(0, store.size)
        )
        if self.linked:
            self.idle()
            duplicate(&twin.store.nodes, store.nodes.data, store.size * sizeof(Node))
            duplicate(&twin.store.pool, store.pool.data, store.pooled * 4)
            twin.store.pooled, twin.store.edges, twin.linked = store.pooled, store.edges, True
        return twin

    def __reduce__(self):
        """For `copy.deepcopy`, and for handing a lattice to a worker process."""
        parts = self.objects, self.attributes, self.rows(), self.intents(0, len(self))
        return ConceptStore, parts, self.edges() if self.linked else None

    def __setstate__(self, edges):
        self.link(edges[:, 0], edges[:, 1])

    cdef int widen(self, Py_ssize_t words) except -1:
        cdef Store* store = &self.store
        cdef word* rows = reserve_words(&self.row_data, len(self.objects) * words)
        spread(reserve_words(&store.intents, store.size * words), store.size, store.words, words)
        spread(rows, len(self.objects), store.words, words)
        store.words, store.index.size = words, 0
        return 0

    cdef int lower_bottom(self, Py_ssize_t width, Py_ssize_t limit) except -1:
        """Give the bottom `width` attributes. One that has objects gets a new bottom under it."""
        cdef Store* store = &self.store
        cdef int32_t old = <int32_t>store.bottom
        cdef word* full = reserve_words(&store.key, store.words)
        fill(full, width, store.words)
        if self.has_full_row:
            store.bottom = append(store, full, &old, 1, limit)
            slot_of(&store.index, intent_of(store, 0), intent_of(store, old), store.words)[0] = old
        else:
            assign(intent_of(store, old), full, store.words)
        return 0

    def add(self, name, list attributes not None, Py_ssize_t limit):
        """Insert an object. On any error, OverflowError past `limit` included, nothing changes."""
        cdef Store* store = self.with_edges()
        cdef Py_ssize_t known = len(self.attributes), count = len(self.objects), width
        cdef Store before = store[0]
        cdef word* row
        cdef bint is_full
        if name in self.objects:
            raise KeyError(name)
        self.busy = True
        try:
            bits = [self.attributes.setdefault(each, len(self.attributes)) for each in attributes]
            width = len(self.attributes)
            if words_for(width) > store.words:
                self.widen(words_for(width))
            row = reserve_words(&self.row_data, (count + 1) * store.words) + count * store.words
            fill(row, 0, store.words)
            for bit in bits:
                put(row, bit)
            self.objects[name] = count
            if not store.index.size:
                reindex(store, store.size + 1)
            if width > known:
                self.lower_bottom(width, limit)
            is_full = equal(row, intent_of(store, store.bottom), store.words)
            if not is_full:
                with nogil:
                    insert(store, row, limit)
            self.has_full_row = is_full or (self.has_full_row and width == known)
        except BaseException:
            store.size, store.bottom = before.size, before.bottom
            store.pooled, store.edges, store.index.size = before.pooled, before.edges, 0
            fill(intent_of(store, store.bottom), known, store.words)
            self.objects.pop(name, None)
            while len(self.attributes) > known:
                self.attributes.popitem()
            raise
        finally:
            self.busy = False
