from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy.structure_score import BDeu

from sabn_lib.scores.family import K2, PGMPY_K2, FamilyScores
from sabn_lib.search.graphs import consensus, markov_blanket
from sabn_lib.search.hill_climbing import hill_climb
from sabn_lib.search.pc import pc


def chain_table(seed, n=400):
    random, columns = np.random.default_rng(seed), []
    for n_levels in (2, 3, 4, 2, 3):
        inherited = sum(columns[-2:], np.zeros(n, int)) % n_levels if columns else random.integers(2, size=n)
        columns.append(np.where(random.random(n) < 0.6, inherited, random.integers(n_levels, size=n)))
    return np.array(columns, np.uint16)


def pgmpy_scorer(codes, size):
    score = BDeu(pd.DataFrame(codes.T.astype(str)).add_prefix("x"), equivalent_sample_size=size)
    return lambda node, parents: score.local_score(
        f"x{node}", tuple(f"x{parent}" for parent in sorted(parents))
    )


def scores_around(codes, size, node, parents):
    nodes = np.arange(len(codes))
    families = FamilyScores(np.array(codes, np.uint16), np.max(codes, axis=1).astype(int) + 1, size)
    return families.around(node, np.isin(nodes, parents), ~np.isin(nodes, [*parents, node]))


@pytest.mark.parametrize("n", [15, 400])  # with 15 rows, some parent configurations are unobserved
def test_bdeu_agrees_with_pgmpy(n):
    codes = np.array([np.unique(row, return_inverse=True)[1] for row in chain_table(0, n)])
    neighbours = [[0, 1, 2], [2], [1], [1, 2, 3], [1, 2]]
    expected = [pgmpy_scorer(codes, 10)(4, parents) for parents in neighbours]
    assert scores_around(codes, 10, 4, [1, 2]) == pytest.approx(expected)


TWO_OF_FOUR_OBSERVED = [[0, 0, 1, 1], [0, 0, 1, 1], [0, 1, 2, 0]]


def test_k2_ignores_unobserved_parent_configurations():
    # Each observed configuration gives 2! 1! 1! / 4!.
    assert scores_around(TWO_OF_FOUR_OBSERVED, K2, 2, [0])[1] == pytest.approx(2 * np.log(2 / 24))


def test_the_authors_k2_credits_unobserved_parent_configurations():
    # pgmpy 1.1.2 returns this value: two configurations each add log 2!.
    assert scores_around(TWO_OF_FOUR_OBSERVED, PGMPY_K2, 2, [0])[1] == pytest.approx(-3.583519)


@pytest.mark.parametrize(("seed", "most_parents"), [(0, 5), (1, 5), (2, 1)])
def test_hill_climbing_ends_where_pgmpy_scores_no_neighbour_higher(seed, most_parents):
    codes = chain_table(seed)
    local = pgmpy_scorer(codes, 10)
    edges = set(hill_climb(codes, codes.max(axis=1).astype(int) + 1, 10, most_parents))

    def total(edges):
        graph = nx.DiGraph(list(edges))
        if not nx.is_directed_acyclic_graph(graph) or max(dict(graph.in_degree).values()) > most_parents:
            return -np.inf
        return sum(local(node, [a for a, b in edges if b == node]) for node in range(5))

    neighbours = [edges ^ {edge} for edge in permutations(range(5), 2)]
    neighbours += [edges - {(a, b)} | {(b, a)} for a, b in edges]
    assert np.isfinite(total(edges))
    assert max(map(total, neighbours)) <= total(edges) + 1e-4


def first_that(separates):
    return lambda a, b, sets: next((given for given in sets if separates(a, b, given)), None)


def test_pc_recovers_a_graph_from_its_true_independences():
    truth = nx.DiGraph([(0, 2), (1, 2), (2, 5), (3, 4), (4, 5)])

    def oracle(a, b, given):
        assert 5 not in given
        return nx.is_d_separator(truth, {a}, {b}, set(given))

    assert set(pc(first_that(oracle), target=5)) == {*truth.edges, (4, 3)}  # no collider orients 3 - 4


@pytest.mark.parametrize(("order", "separated"), [(None, True), ([1, 0, 2], True), ([0, 1, 2], False)])
def test_pc_with_an_order_tries_only_the_earlier_features_neighbours(order, separated):
    # Only 2 separates 0 from 1, and it is a neighbour of 1 alone.
    def separates(a, b, given):
        return b == 3 or (a, b) == (0, 2) or (a, b, given) == (0, 1, (2,))

    pairs = set(map(frozenset, pc(first_that(separates), target=3, order=order)))
    assert pairs == {frozenset({1, 2})} | (set() if separated else {frozenset({0, 1})})


def test_consensus_needs_two_graphs_and_follows_the_majority():
    graphs = [[(0, 1), (1, 2), (3, 0)], [(1, 0), (2, 3)], [(1, 0), (0, 3)]]
    assert consensus(graphs, target=3) == [(0, 3), (1, 0)]


def test_an_undirected_edge_is_one_vote():
    assert consensus([[], [], [(0, 1), (1, 0)]], target=2) == []


def test_a_cycle_loses_its_least_supported_edge():
    graphs = [[(0, 1), (1, 2), (2, 0)], [(0, 1), (1, 2), (2, 0)], [(1, 2), (2, 0)]]
    assert consensus(graphs, target=3) == [(1, 2), (2, 0)]


def test_the_blanket_has_parents_children_and_co_parents():
    assert markov_blanket([(0, 1), (1, 9), (9, 2), (3, 2), (2, 4)], target=9) == {1, 2, 3}
