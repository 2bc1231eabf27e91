"""One process outlives edits to a user's modules, and moves between projects."""

import importlib
import os
import sys

import pytest

import frwo

RULE = """
import numpy as np
from choice import Choice

class Rule(Choice):
    def fit(self, X, y):
        return self
    def predict(self, X):
        return np.full(len(X), self.decision)
"""
CHOICE = """
class Choice:
    decision = {}
    def __init__(self, {}=0):
        pass
"""


@pytest.fixture
def make_project(make_lab, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)

    def make(decision, parameter):
        lab = make_lab(ALGORITHMS=["Rule"], EXPERT_ALGOS=["Dummy"], N_TRIALS=1)
        lab.edit_base(TECHNIQUES={"Rule": "rule:Rule"})
        lab.write("rule.py", RULE)
        choose(lab, decision, parameter)
        return lab

    return make


def choose(lab, decision, parameter):
    """Every version has one size and one time, so Python would trust its cached bytecode."""
    os.utime(lab.write("choice.py", CHOICE.format(decision, parameter)), (0, 0))


def share_decided_1(lab, setting):
    """The plan takes the setting only if it has today's class, and so does the worker."""
    return frwo.run("main", lab.root, {setting: 3}, jobs=1, quiet=True)[
        "positive_share_test"
    ].item()


@pytest.mark.slow
def test_an_edit_between_two_runs_reaches_the_plan_and_the_workers(make_project, monkeypatch):
    lab = make_project(0, "a")
    monkeypatch.syspath_prepend(lab.root)
    mine = importlib.import_module("rule")
    assert share_decided_1(lab, "RULE_A") == 0
    choose(lab, 1, "a")
    assert share_decided_1(lab, "RULE_A") == 1
    choose(lab, 1, "b")
    assert len(frwo.run(root=lab.root, overrides={"RULE_B": 3}, dry_run=True)) == 1
    assert sys.modules["rule"] is mine


def test_an_edit_after_a_refusal_is_seen(make_project):
    lab = make_project(0, "a")
    with pytest.raises(frwo.InputError, match="RULE_B"):
        frwo.run(root=lab.root, overrides={"RULE_B": 3}, dry_run=True)
    choose(lab, 0, "b")
    assert len(frwo.run(root=lab.root, overrides={"RULE_B": 3}, dry_run=True)) == 1


@pytest.mark.slow
def test_two_projects_keep_their_modules_of_one_name_apart(make_project):
    first, second = make_project(0, "a"), make_project(1, "b")
    assert [share_decided_1(first, "RULE_A"), share_decided_1(second, "RULE_B")] == [0, 1]
