"""The cap, interruption, and contexts of awkward shape."""

import signal
from contextlib import contextmanager

import numpy as np
import pytest
from lattice_reference import contranominal, names

from fca_q import Lattice, LimitError
from fca_q.tables import Context

needs_timer = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="no interval timers")


def context_of(entries):
    count, width = entries.shape
    return Context(names("g", count), names("m", width), entries.astype(np.uint8))


@contextmanager
def after_some_work(handler):
    previous = signal.signal(signal.SIGVTALRM, handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.005)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def test_the_cap_is_exact():
    assert len(Lattice(contranominal(5), max_concepts=32)) == 32
    with pytest.raises(LimitError, match=r"more than 31 concepts.*max_concepts"):
        Lattice(contranominal(5), max_concepts=31)


def test_the_default_cap_refuses_a_huge_lattice():
    with pytest.raises(LimitError, match="5,000,000"):
        Lattice(contranominal(40))


def test_the_cap_holds_for_implications():
    lattice = Lattice(context_of(np.eye(10)), max_concepts=44)
    with pytest.raises(LimitError, match="44 implications"):
        lattice.implications()
    lattice.max_concepts = 45
    assert len(lattice.implications()) == 45


def test_a_long_chain():
    size = 1500
    lattice = Lattice(context_of(np.tri(size)))
    assert (len(lattice), len(lattice.edges)) == (size, size - 1)
    lattice.add("all but the first", lattice.attributes[1:])
    assert (len(lattice), len(lattice.edges)) == (2 * size, 3 * size - 2)


@needs_timer
def test_ctrl_c_stops_a_build():
    context = contranominal(40)
    with pytest.raises(KeyboardInterrupt) as stop, after_some_work(signal.default_int_handler):
        Lattice(context, max_concepts=50_000_000)
    assert stop.value.__context__ is None  # it did not run on to the cap


@needs_timer
@pytest.mark.parametrize("error", [KeyboardInterrupt, RuntimeError])
def test_an_add_that_is_interrupted_or_read_meanwhile_changes_nothing(error):
    entries = np.ones((18, 19))
    entries[:, 1:] -= np.eye(18)
    lattice = Lattice(context_of(entries))  # an object without m0 doubles it
    intents, edges, attributes = lattice.intents(), lattice.edges.to_numpy(), lattice.attributes
    late = [*attributes[1:], *names("new", 100)]
    handler = signal.default_int_handler if error is KeyboardInterrupt else lambda *_: len(lattice)
    with pytest.raises(error), after_some_work(handler):
        lattice.add("late", late)
    assert (lattice.intents(), lattice.attributes) == (intents, attributes)
    assert np.array_equal(lattice.edges.to_numpy(), edges)
    lattice.add("late", attributes[1:])
    assert (len(lattice), len(lattice.edges)) == (2**19, 19 * 2**18)


def test_an_interordinal_scale_gives_the_lattice_of_intervals():
    size = 150
    lattice = Lattice(context_of(np.hstack([np.tri(size), np.tri(size).T])))
    assert len(lattice) == size * (size + 1) // 2 + 1
    assert len(lattice.edges) == size * (size - 1) + size
