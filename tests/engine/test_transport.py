import numpy as np
import ot
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from wordmover_engine.arrays import starts_of
from wordmover_engine.bags import Bags
from wordmover_engine.transport import bounds, flow, simplex, wmd

FIRST, SECOND = np.array([0]), np.array([1])


@st.composite
def problems(draw):
    """Two bags: random, with tied costs, or with equal masses, which makes most pivots degenerate."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    words, shape = draw(st.integers(1, 70)), draw(st.sampled_from(["random", "tied", "degenerate", "both", "close"]))
    vectors = random.normal(size=(words, 12))
    if shape in ("tied", "both"):
        vectors = np.eye(12)[random.integers(0, 4, words)]
    if shape == "close":
        vectors = 1 + 1e-4 * vectors
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    sides = [np.sort(random.choice(words, random.integers(1, words + 1), replace=False)) for _ in range(2)]
    mass = [
        np.ones(len(side)) if shape in ("degenerate", "both") else random.random(len(side)) + 1e-3 for side in sides
    ]
    joined = np.concatenate(sides).astype(np.int32)
    shares = np.concatenate([side / side.sum() for side in mass])
    return Bags(starts_of(map(len, sides)), joined, np.ones_like(joined), shares, vectors.astype(np.float32))


def sides_of(bags):
    return [
        (bags.mass[at], bags.vectors[bags.words[at]].astype(float))
        for at in (slice(*bags.starts[:2]), slice(*bags.starts[1:]))
    ]


def oracle(bags):
    (a, x), (b, y) = sides_of(bags)
    return ot.emd2(a, b, cdist(x, y))


@settings(max_examples=400)
@given(problems())
def test_the_kernel_alone_proves_the_optimum_that_pot_finds(bags):
    assert wmd.distance(bags, 0, 1, np.inf, wmd.workspace_for(bags)) == pytest.approx(oracle(bags), abs=1e-6)


@given(problems())
def test_wmd_is_symmetric_and_above_its_bounds(bags):
    [forward], [backward] = wmd.wmd(bags, FIRST, SECOND), wmd.wmd(bags, SECOND, FIRST)
    (a, x), (b, y) = sides_of(bags)
    relaxed = max(a @ cdist(x, y).min(axis=1), b @ cdist(x, y).min(axis=0))
    assert forward == pytest.approx(backward, abs=1e-6)
    assert wmd.rwmd(bags, FIRST, SECOND)[0] == pytest.approx(relaxed, abs=1e-6)
    assert max(relaxed, np.linalg.norm(a @ x - b @ y)) <= forward + 1e-6


@given(problems(), st.floats(0, 1.5))
def test_a_limit_hides_only_pairs_beyond_it(bags, limit):
    [exact], [limited] = wmd.wmd(bags, FIRST, SECOND), wmd.wmd(bags, FIRST, SECOND, limit)
    assert limited == exact or (limited == np.inf and exact > limit)


@given(problems())
def test_the_flow_moves_all_mass_at_the_cost_of_the_distance(bags):
    moves = flow.flow_between(bags, 0, 1)
    sent = np.bincount([move.source for move in moves], [move.mass for move in moves], len(bags.vectors))
    assert sent[bags.words[: bags.starts[1]]] == pytest.approx(bags.mass[: bags.starts[1]])
    assert sum(move.mass * move.distance for move in moves) == pytest.approx(oracle(bags), abs=1e-6)


@settings(max_examples=20)
@given(problems())
def test_pot_solves_what_the_kernel_leaves_unproven(bags):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(wmd, "_distances", lambda *_: np.array([wmd.UNPROVEN]))
        if all(wmd.cancel_shared(bags, 0, 1, wmd.workspace_for(bags))):
            assert wmd.wmd(bags, FIRST, SECOND)[0] == pytest.approx(oracle(bags), abs=1e-6)


def test_a_search_that_runs_out_of_pivots_says_so():
    basis = simplex.new_basis(4, 4)
    basis.flow[:], basis.rounded_cost[:] = 0.5, [1, 2, 2, 9]
    simplex._start_greedily(basis, 2, 2)
    assert simplex._improve(basis, 2, 2, 0) == simplex.Status.UNPROVEN
    assert simplex._improve(basis, 2, 2, 5) == simplex.Status.OPTIMAL


@given(problems())
def test_the_bound_for_a_querys_candidates_never_exceeds_the_distance(bags):
    queries, texts = np.repeat([0, 1], 8).astype(np.int32), np.tile([0, 1], 8).astype(np.int32)
    found = bounds.lower_bounds(bags, queries, texts)
    assert (found <= wmd.wmd(bags, queries, texts) + bounds.MARGIN).all()
    if not np.isin(*np.split(bags.words, bags.starts[1:2])).any():
        (_, x), (b, y) = sides_of(bags)
        assert found[1] == pytest.approx(b @ cdist(x, y).min(axis=0), abs=bounds.MARGIN)
