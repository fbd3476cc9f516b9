"""The PC algorithm, with an outcome node that is never conditioned on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, filterfalse

from sabn_lib.search.conditional import Given
from sabn_lib.search.graphs import Edge

MOST_GIVEN = 3
Separator = Callable[[int, int, Iterable[Given]], Given | None]  # the first set that separates a pair


def _conditioning_sets(pools: list[set[int]], size: int) -> Iterator[Given]:
    """Every subset of this size of one pool or of two, once."""
    yield from combinations(sorted(pools[0]), size)
    for second in pools[1:]:
        yield from filterfalse(pools[0].issuperset, combinations(sorted(second), size))


def _skeleton(
    separator: Separator, target: int, order: Sequence[int] | None
) -> tuple[list[set[int]], dict[Edge, Given]]:
    nodes = range(target + 1)
    neighbours = [set(nodes) - {node} for node in nodes]
    separators: dict[Edge, Given] = {}
    for size in range(MOST_GIVEN + 1):
        for pair in combinations(nodes if order is None else [*order, target], 2):
            a, b = sorted(pair)
            if b not in neighbours[a]:
                continue
            ends = pair if order is None else pair[:1]
            pools = [neighbours[end] - {a, b, target} for end in ends if end != target]
            if (given := separator(a, b, _conditioning_sets(pools, size))) is not None:
                neighbours[a].remove(b)
                neighbours[b].remove(a)
                separators[a, b] = given
    return neighbours, separators


def pc(separator: Separator, target: int, order: Sequence[int] | None = None) -> list[Edge]:
    """Edges among the nodes up to ``target``, which is the outcome. An undirected edge is listed both ways.

    Colliders are oriented, unless two of them disagree. The other edges at the outcome point into it.
    Two features are tested given neighbours of either. With an ``order`` of the features, as in the authors'
    code, pairs are visited in that order and only the earlier one's neighbours are tried.
    """
    neighbours, separators = _skeleton(separator, target, order)
    arrows = {
        (end, middle)
        for (a, b), given in separators.items()
        for middle in (neighbours[a] & neighbours[b]).difference(given)
        for end in (a, b)
    }

    def allowed(parent: int, child: int) -> bool:
        forward, backward = (parent, child) in arrows, (child, parent) in arrows
        return forward if forward != backward else parent != target

    return [(a, b) for a in range(target + 1) for b in sorted(neighbours[a]) if allowed(a, b)]
