"""Greedy search for a directed acyclic graph: from empty, add, remove or reverse the edge that gains most."""

import numpy as np

from sabn_lib.scores import FamilyScores, compiled
from sabn_lib.search.graphs import Edge

MIN_GAIN = 1e-4
# BDeu often scores both directions alike. Gains within rounding error of each other go to the first found.
TIE_PER_PATIENT = 1e-10


@compiled(inner=True)
def _has_indirect_path(is_parent: np.ndarray, start: int, end: int, room: np.ndarray) -> bool:
    """Whether a path of two or more edges leads from start to end."""
    seen, stack, depth = room[0], room[1], 1
    for node in range(len(seen)):
        seen[node], stack[node] = False, end
    while depth:
        depth -= 1
        node = stack[depth]
        for parent in range(len(is_parent)):
            if is_parent[node, parent] and not seen[parent]:
                if parent != start:
                    seen[parent], stack[depth] = True, parent
                    depth += 1
                elif node != end:
                    return True
    return False


@compiled()
def _best_move(
    is_parent: np.ndarray, gain: np.ndarray, tie: float, room: np.ndarray
) -> tuple[int, int, bool]:
    """The tail and head of the edge to add, remove or (if the flag is set) reverse; a tail of -1 for none."""
    best, tail, head, reverse = MIN_GAIN, -1, -1, False
    for a in range(len(gain)):
        for b in range(len(gain)):
            if is_parent[a, b]:
                continue
            toggled, flipped = gain[b, a], gain[b, a] + gain[a, b]
            if toggled > best + tie and (is_parent[b, a] or not _has_indirect_path(is_parent, b, a, room)):
                best, tail, head, reverse = toggled, a, b, False
            if is_parent[b, a] and flipped > best + tie and not _has_indirect_path(is_parent, a, b, room):
                best, tail, head, reverse = flipped, a, b, True
    return tail, head, reverse


def hill_climb(
    codes: np.ndarray,
    n_levels: np.ndarray,
    equivalent_sample_size: float,
    most_parents: int,
    tiers: np.ndarray | None = None,
) -> list[Edge]:
    """Edges among the rows of ``codes`` (nodes by patients) at a local maximum of BDeu, or of K2.

    No edge leads into a node of an earlier tier.
    """
    size, families = len(codes), FamilyScores(codes, n_levels, equivalent_sample_size)
    tiers = np.zeros(size) if tiers is None else tiers[:size]
    allowed = (tiers <= tiers[:, None]) & ~np.eye(size, dtype=bool)
    is_parent, gain = np.zeros((size, size), bool), np.empty((size, size))  # [child, parent]
    changed, room = list(range(size)), np.empty((2, size), int)
    while True:
        for node in changed:
            parents = is_parent[node]
            may_join = allowed[node] > (parents if np.count_nonzero(parents) < most_parents else True)
            scores = families.around(node, parents, may_join)
            gain[node] = scores - scores[node]
        tail, head, reverse = _best_move(is_parent, gain, TIE_PER_PATIENT * codes.shape[1], room)
        if tail < 0:
            return [(parent, child) for parent, child in np.argwhere(is_parent.T).tolist()]
        is_parent[head, tail], changed = not is_parent[head, tail], [head]
        if reverse:
            is_parent[tail, head], changed = True, [head, tail]
