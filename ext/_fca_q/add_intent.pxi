# Godin's insertion of one object, in the form of AddIntent (van der Merwe, Obiedkov and Kourie
# 2004): only the generators of new concepts are visited, and a hash index finds known intents.
# `plan` appends the new concepts and leaves the old ones as they are, so it can be abandoned;
# `commit` then hangs each generator under its new concept, and cannot fail.

cdef struct Node:
    int64_t start  # of its upper covers in the pool
    int32_t count, room


cdef struct Frame:  # a new concept that waits for its upper covers
    int32_t generator, done
    Py_ssize_t first  # of its covers so far in `pending`


cdef struct Store:
    Py_ssize_t size, words, bottom, pooled, edges
    Buffer intents, nodes, pool
    Index index  # every concept but the bottom, whose intent grows; stale if its size is 0
    Buffer frames, pending, generators, key


cdef inline word* intent_of(const Store* store, Py_ssize_t concept) noexcept nogil:
    return <word*>store.intents.data + concept * store.words


cdef int reindex(Store* store, Py_ssize_t room) except -1 nogil:
    cdef Py_ssize_t i
    clear_index(&store.index, room)
    for i in range(store.size):
        if i != store.bottom:
            slot_of(&store.index, intent_of(store, 0), intent_of(store, i), store.words)[0] = i
    return 0


cdef inline Py_ssize_t append(
    Store* store, const word* intent, const int32_t* uppers, Py_ssize_t count, Py_ssize_t limit
) except -1 nogil:
    """Store a concept, without indexing it, and return its number."""
    if store.size >= limit:
        past_the_limit()
    if 2 * <size_t>store.size >= store.index.size:
        reindex(store, 2 * store.size)
    reserve_words(&store.intents, (store.size + 1) * store.words)
    cdef Node* nodes = <Node*>reserve(&store.nodes, (store.size + 1) * sizeof(Node))
    cdef int32_t* pool = <int32_t*>reserve(&store.pool, (store.pooled + count + 1) * 4)
    assign(intent_of(store, store.size), intent, store.words)
    memcpy(pool + store.pooled, uppers, count * 4)
    nodes[store.size] = Node(store.pooled, <int32_t>count, <int32_t>count + 1)
    store.pooled += count + 1
    store.edges += count
    store.size += 1
    return store.size - 1


cdef inline int32_t climb(
    const Store* store, int32_t concept, const word* key, Py_ssize_t words
) noexcept nogil:
    """The highest concept whose intent contains `key`, as that of `concept` does."""
    cdef const Node* nodes = <Node*>store.nodes.data
    cdef const int32_t* uppers = <int32_t*>store.pool.data + nodes[concept].start
    cdef Py_ssize_t i = 0
    while i < nodes[concept].count:
        if within(key, <word*>store.intents.data + uppers[i] * words, words):
            concept, i = uppers[i], 0
            uppers = <int32_t*>store.pool.data + nodes[concept].start
        else:
            i += 1
    return concept


cdef inline Py_ssize_t keep_lowest(
    const word* intents, int32_t* kept, Py_ssize_t count, int32_t concept, Py_ssize_t words
) noexcept nogil:
    """Offer `concept` to an antichain of the lowest concepts so far; return the new length."""
    cdef const word* intent = intents + concept * words
    cdef Py_ssize_t left = 0, i
    for i in range(count):
        if within(intent, intents + kept[i] * words, words):
            return count  # in an antichain, none before this one can have been dropped
        kept[left] = kept[i]
        left += not within(intents + kept[i] * words, intent, words)
    kept[left] = concept
    return left + 1


cdef int plan(Width* tag, Store* store, const word* row, Py_ssize_t limit) except -1 nogil:
    """Append a concept for each new intersection of `row`, not the full set, with an intent."""
    cdef Py_ssize_t words = fixed(tag, store.words), old = store.size, depth = 0, top = 0, w
    cdef word* key = reserve_words(&store.key, words)
    cdef int32_t concept = <int32_t>store.bottom, met
    cdef int64_t spent = 0
    cdef Frame* frame
    cdef Node* node
    cdef int32_t* pending
    cdef word* intents
    while True:
        intents = <word*>store.intents.data
        for w in range(words):
            key[w] = intents[concept * words + w] & row[w]
        met = slot_of(&store.index, intents, key, words)[0]
        if met < 0:
            frame = <Frame*>reserve(&store.frames, (depth + 1) * sizeof(Frame)) + depth
            frame[0] = Frame(climb(store, concept, key, words), 0, top)
            depth += 1
        while depth:
            frame = <Frame*>store.frames.data + depth - 1
            pending = <int32_t*>reserve(&store.pending, (top + 1) * 4) + frame.first
            intents = <word*>store.intents.data
            if met >= 0:
                top = frame.first + keep_lowest(intents, pending, top - frame.first, met, words)
            spend(&spent, 8 + words + top - frame.first)
            node = <Node*>store.nodes.data + frame.generator
            if frame.done < node.count:
                concept = (<int32_t*>store.pool.data)[node.start + frame.done]
                frame.done += 1
                break
            for w in range(words):
                key[w] = intents[frame.generator * words + w] & row[w]
            met = <int32_t>append(store, key, pending, top - frame.first, limit)
            slot_of(&store.index, <word*>store.intents.data, key, words)[0] = met
            (<int32_t*>reserve(&store.generators, (met - old + 1) * 4))[met - old] = frame.generator
            top = frame.first
            depth -= 1
        else:
            return 0


cdef int commit(Store* store, const word* row, Py_ssize_t old) except -1 nogil:
    """Link the concepts from `old` on to their generators. It fails only before any change."""
    cdef const int32_t* generators = <int32_t*>store.generators.data
    cdef Node* nodes = <Node*>store.nodes.data
    cdef Py_ssize_t needed = store.pooled, concept, kept, i
    cdef Node* node
    cdef int32_t* uppers
    for concept in range(old, store.size):
        needed += 2 * nodes[generators[concept - old]].count + 2
    cdef int32_t* pool = <int32_t*>reserve(&store.pool, needed * 4)
    for concept in range(old, store.size):
        node = nodes + generators[concept - old]
        uppers, kept = pool + node.start, 0
        for i in range(node.count):
            uppers[kept] = uppers[i]
            kept += not within(intent_of(store, uppers[i]), row, store.words)
        if kept == node.room:
            memcpy(pool + store.pooled, uppers, kept * 4)
            node.start, node.room = store.pooled, <int32_t>(2 * kept + 2)
            store.pooled += node.room
        pool[node.start + kept] = <int32_t>concept
        store.edges += kept + 1 - node.count
        node.count = <int32_t>(kept + 1)
    return 0


cdef int insert(Store* store, const word* row, Py_ssize_t limit) except -1 nogil:
    cdef Py_ssize_t old = store.size
    if store.words == 1:
        plan(<OneWord*>NULL, store, row, limit)
    elif store.words == 2:
        plan(<TwoWords*>NULL, store, row, limit)
    else:
        plan(<ManyWords*>NULL, store, row, limit)
    return commit(store, row, old)
