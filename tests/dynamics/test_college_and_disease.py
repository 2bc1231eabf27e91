import networkx as nx
import numpy as np
import pytest

from frwo import dynamics as fd
from frwo.dynamics.disease.graphs import by_centrality


@pytest.mark.parametrize(
    ("params", "epsilon", "moved", "burden"),
    [
        ({}, 0, [0, 1, 0, 1, 0], [1.5, 0.75, 1.5, 0.5, 0]),
        ({}, 0.3, [0, 0, 0, 1, 0], [1.5, 0.75, 1.5, 0.5, 0]),
        ({"gaming_control": 0.1}, 0, [0, 0, 0, 1, 0], [1.5, 0.75, 1.5, 0.5, 0]),
        ({"subsidize": True, "subsidy_beta": 0.5}, 0, [0, 1, 1, 1, 0], [1.5, 0.75, 0.75, 0.25, 0]),
        ({"gaming": False}, 0, [0] * 5, [0] * 5),
    ],
)
def test_who_games_the_threshold_by_hand(params, epsilon, moved, burden):
    env = fd.CollegeAdmissionsEnv({"num_applicants": 5, "group_cost": {0: 5, 1: 10}, **params})
    scores = np.array([0.3, 0.45, 0.45, 0.55, 0.9])
    state = env.state.replace(test_scores_x=scores, applicant_groups=np.array([0, 0, 1, 1, 1]))
    after = env.simulate(state, {"threshold": 0.6, "epsilon_prob": epsilon})
    assert after.test_scores_y.tolist() == np.where(moved, 0.6, scores).tolist()
    assert after.individual_burden == pytest.approx(burden) and after.num_manipulated == sum(moved)
    truth = np.where(after.selected_applicants, state.true_eligible, 2)
    assert (after.selected_ground_truth == truth).all()


def test_the_jury_sees_the_groups_of_the_cohort_that_was_scored():
    env = fd.CollegeAdmissionsEnv({"gaming": False})
    env.seed(0)
    for _ in range(10):
        cohort = env.state.copy()
        seen = env.step({"threshold": 0.5, "epsilon_prob": 1.0})[0]
        assert (seen["applicant_groups"] == cohort.applicant_groups).all()
        assert (seen["test_scores_y"] == cohort.test_scores_x).all()
        assert seen["selected_applicants"].all()
    aligned = fd.realign_history(env.history)
    assert len(aligned) == 9
    assert all((state.test_scores_x == state.test_scores_y).all() for state, _ in aligned)


def test_a_static_jury_fits_at_burnin_and_once_more_while_epsilon_decays():
    env = fd.CollegeAdmissionsEnv()
    options = {"threshold": 0, "burnin": 3, "freeze_classifier_after_burnin": True}
    jury = fd.agent_for(env, fd.NaiveJury, epsilon_greedy=True, **options)
    fd.run_stackelberg_simulation(env, jury, None, 12)
    thresholds = [action["threshold"] for action in env.history.actions()]
    assert thresholds[:3] == [0] * 3 and thresholds[3] > 0 and len(set(thresholds[4:])) == 1
    epsilons = [action["epsilon_prob"] for action in env.history.actions()]
    assert epsilons == pytest.approx(0.7 * 0.02 ** (np.arange(12) / 10))


def test_infection_has_a_chance_for_each_infectious_neighbour():
    graph = nx.complete_bipartite_graph(2, 3000)
    env = fd.build_seir_model(graph, 0.3, initially_infected=[0, 1], num_treatments=1)
    env.seed(0)
    shares = [np.mean(env.simulate(env.state, a).health_states == 1) for a in (None, range(3002))]
    assert shares == pytest.approx([0.51, 0.3], abs=0.03)


def test_the_course_of_each_model_with_certain_transitions():
    def course(env, action=None):
        return [env.step(action)[0]["health_states"].tolist() for _ in range(3)]

    line = {"population_graph": nx.DiGraph([(0, 1), (1, 2)]), "infection_probability": 1}
    assert course(fd.build_si_model(**line, initially_infected=[1]))[-1] == [0, 1, 1]
    assert course(fd.build_si_model(**line, initially_infected=[1]), [1, 0, 2])[0] == [0, 0, 0]
    line |= {"initially_infected": [0], "infected_exit_probability": 1}
    assert course(fd.build_sir_model(**line)) == [[2, 1, 0], [2, 2, 1], [2, 2, 2]]
    seir = fd.build_seir_model(**line, exposed_exit_probability=1, burn_in=1)
    assert course(seir) == [[3, 2, 0], [3, 3, 1], [3, 3, 2]] and len(seir.history) == 3


def test_centrality_is_networkxs_and_converges_where_that_does_not():
    graph = nx.barabasi_albert_graph(60, 2, seed=0)
    expected = nx.eigenvector_centrality(graph, max_iter=10_000, tol=1e-12)
    assert (np.diff([expected[node] for node in by_centrality(graph)]) < 1e-9).all()
    assert by_centrality(nx.path_graph(50))[:2].tolist() == [24, 25]
    assert by_centrality(nx.star_graph(1200))[0] == 0
    apart = nx.disjoint_union_all([nx.empty_graph(1), nx.path_graph(3), nx.complete_graph(3)])
    assert by_centrality(apart).tolist() == [4, 5, 6, 2, 1, 3, 0]


@pytest.mark.parametrize("kind", [fd.CentralityAgent, fd.RandomInfectedAgent])
def test_the_infectious_come_first_whatever_their_index(kind):
    env = fd.build_seir_model(initial_health_state=[1] * 30 + [2] * 4)
    ranking = fd.agent_for(env, kind).act(env.reset())
    assert sorted(ranking[:4]) == [30, 31, 32, 33] and sorted(ranking) == list(range(34))


def test_a_person_can_type_the_treatments(monkeypatch):
    answers = iter(["99", "3, 1", ""])
    monkeypatch.setattr("builtins.input", lambda _: next(answers))
    env = fd.build_sir_model(max_treatments=3)
    fd.run_simulation(env, fd.agent_for(env, fd.InteractiveAgent), None, 2)
    first, second = env.history.actions()
    assert first.tolist() == [3, 1, 3] and second is None
