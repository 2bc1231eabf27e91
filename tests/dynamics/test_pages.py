import ast
import re
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean

import pytest

import frwo

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)


def run_snippet(number, capsys):
    """Run a snippet of the guide. Return its variables, and the lines that it prints."""
    variables = {"__name__": "__main__"}
    exec(blocks("dynamics-guide.md", "python")[number], variables)
    return variables, capsys.readouterr().out.splitlines()


def gain(state, action):
    """What the bank makes on a loan of 1, at the guide's interest rate of 1."""
    return action * (-1 if state.will_default else 1)


def test_the_guides_bank_prints_the_profit_and_recall_of_its_history(capsys):
    variables, (results, cash) = run_snippet(0, capsys)
    results, history = ast.literal_eval(results), list(variables["env"].history)
    assert len(history) == 1200
    # The metric runs from the history's first state to its last, which precedes the last loan.
    assert results["profit"] == pytest.approx(fmean(gain(*step) for step in history[:-1]))
    for group in (0, 1):
        deserving = [a for s, a in history if s.group_id == group and not s.will_default]
        assert results["recall"][group] == pytest.approx(fmean(deserving))
    state, action = history[600]
    assert float(cash) == state.bank_cash + gain(state, 1 - action)


def test_the_guides_clinic_prints_its_longest_queue(capsys):
    variables, (printed,) = run_snippet(1, capsys)
    arrivals, queue = [step.state.arrivals for step in variables["env"].history], [0]
    for seen, new in pairwise(arrivals):
        queue.append(max(0, queue[-1] + new - (2 if seen == 2 else 0)))
    assert len(queue) == 100 and int(printed) == max(queue) > 2


def test_the_guides_gymnasium_step_is_rewarded_with_the_loans_gain(capsys):
    variables, (printed,) = run_snippet(2, capsys)
    ((state, _),) = variables["env"].unwrapped.fairness_env.history
    assert printed == f"{gain(state, 1):.1f} 1"


def test_the_config_example_runs_both_lenders_at_both_increments(lab):
    lab.write("configs/studies/example.yaml", blocks("dynamics.md", "yaml")[0])
    plan = frwo.run("example", dry_run=True, root=lab.root, quiet=True)
    assert sorted(plan["name"]) == sorted(
        f"{case}, ENV_PARAMS.cluster_shift_increment={increment}, trial {trial}"
        for case, increment, trial in product(("oracle", "FRWO"), (0.001, 0.01), range(5))
    )
