"""Contact graphs. People are numbered in the order of the graph's nodes; weights are ignored."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from frwo.core.errors import InputError, suggest
from frwo.core.signatures import takes
from frwo.dynamics.state import Array

_LARGEST_DENSE = 1000
# Centralities that agree to this many places are tied, and the lower number goes first.
_PLACES = 10


def contact_graph(given: Any = None) -> Any:
    """A frozen networkx graph, from a graph, a list of pairs, or the name of a generator.

    None and "karate" are Zachary's karate club. A generator's arguments go beside its name:
    {"generator": "barabasi_albert_graph", "n": 200, "m": 2}. Its seed is 0 unless one is given.
    """
    import networkx as nx

    if given is None or (isinstance(given, str) and given == "karate"):
        given = "karate_club_graph"
    if isinstance(given, nx.Graph):
        graph = given if nx.is_frozen(given) else given.copy()
    elif isinstance(given, str | Mapping):
        graph = _generated({"generator": given} if isinstance(given, str) else given)
    elif isinstance(given, list | tuple) and all(map(_is_pair, given)):
        graph = nx.Graph()
        people = dict.fromkeys(person for pair in given for person in pair)
        graph.add_nodes_from(sorted(people) if all(type(p) is int for p in people) else people)
        graph.add_edges_from(given)
    else:
        raise InputError(
            f"population_graph must be a networkx graph, a list of pairs or a generator, not "
            f"{given!r}."
        )
    if not len(graph):
        raise InputError("population_graph has nobody in it.")
    return nx.freeze(graph)


def _is_pair(pair: Any) -> bool:
    is_two = isinstance(pair, list | tuple) and len(pair) == 2
    return is_two and all(isinstance(person, int | str) for person in pair)


def _generated(recipe: Mapping[str, Any]) -> Any:
    import networkx as nx

    options = dict(recipe)
    name = options.pop("generator", None)
    known = [name for name in dir(nx.generators) if name.endswith(("_graph", "_tree"))]
    if name not in known:
        raise InputError(
            f"population_graph: no generator is named {name!r}. {suggest(name, known)}"
        )
    generate = getattr(nx.generators, name)
    if takes(generate, "seed"):
        options.setdefault("seed", 0)
    try:
        return generate(**options)
    except (TypeError, ValueError, AttributeError, nx.NetworkXException) as error:
        raise InputError(f"population_graph: {name} cannot use {options}: {error}.") from None


def contacts(graph: Any) -> tuple[Array, Array]:
    """Who can infect whom, as two arrays. A directed edge infects only along its direction."""
    number = {node: position for position, node in enumerate(graph)}
    pairs = [(number[a], number[b]) for a, others in graph.adj.items() for b in others if a != b]
    sources, targets = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    return sources.copy(), targets.copy()


def by_centrality(graph: Any) -> Array:
    """Everyone, the highest eigenvector centrality first. Direction is ignored.

    Each component is ranked by its own eigenvector, and those with larger eigenvalues come first.
    An eigensolver finds it, where power iteration would stall on a long path.
    """
    from scipy import sparse
    from scipy.sparse.linalg import eigsh

    sources, targets = contacts(graph)
    links = sparse.csr_array((np.ones(len(sources)), (sources, targets)), shape=(len(graph),) * 2)
    links = links.maximum(links.T)
    _, component = sparse.csgraph.connected_components(links)
    reach, centrality = np.zeros(len(graph)), np.zeros(len(graph))
    for label in np.flatnonzero(np.bincount(component) > 1):
        members = np.flatnonzero(component == label)
        block = links[members][:, members]
        if len(members) <= _LARGEST_DENSE:
            values, vectors = np.linalg.eigh(block.toarray())
        else:
            values, vectors = eigsh(block, k=1, which="LA", v0=np.ones(len(members)), ncv=64)
        reach[members], centrality[members] = values[-1], np.abs(vectors[:, -1])
    return np.lexsort((-centrality.round(_PLACES), -reach.round(_PLACES)))
