"""frwo's own declarations, against their estimators and against what users have stored."""

import inspect

import pytest

from frwo.pipeline.config.project import TUNED_FILE, Project, shipped_configs
from frwo.pipeline.config.yaml_files import read_yaml
from frwo.pipeline.jobs import load_function
from frwo.techniques import TECHNIQUES
from frwo.techniques.base_models import BASE_MODELS
from frwo.tuning.sweep import wanted_sweeps


@pytest.mark.parametrize("name", [*TECHNIQUES, *BASE_MODELS])
def test_a_declared_default_is_the_estimators_own(name):
    declared = (TECHNIQUES | BASE_MODELS)[name]
    arguments = inspect.signature(load_function(declared.estimator)).parameters
    for parameter in declared.parameters:
        assert parameter.meaning and parameter.has_default
        # None leaves the choice to the study, and the study starts Fair LogLoss as published.
        if parameter.argument not in (None, "random_init", "optimizer", "measures"):
            own = arguments[parameter.argument].default
            assert parameter.default == (list(own) if isinstance(own, tuple) else own)


def test_a_key_means_one_thing_and_a_marker_one_technique():
    settings = [item for technique in TECHNIQUES.values() for item in technique.settings.items()]
    assert all(dict(settings)[key] == parameter for key, parameter in settings)
    markers = [technique.marker for technique in TECHNIQUES.values() if technique.marker]
    assert len(set(markers)) == len(markers)


@pytest.mark.parametrize("source", ["declarations", "files of frwo-init"])
def test_the_sweeps_are_those_that_found_the_shipped_values(lab, tmp_path, source):
    if source != "declarations":
        lab.ok(str(tmp_path), command="frwo-init")
    stored = read_yaml(shipped_configs() / TUNED_FILE).section("COMPAS")
    sweeps = wanted_sweeps(Project(tmp_path), [], ["COMPAS"])
    assert {sweep.technique: (sweep.id, sweep.tuned_against) for sweep in sweeps} == {
        name: (entry["sweep"], entry["tuned_against"]) for name, entry in stored.items()
    }


def test_a_project_with_its_own_base_chooses_what_it_tunes(lab):
    def spaces(*names):
        sweeps = wanted_sweeps(Project(lab.root), names, [])
        return {sweep.technique: sweep.spec.parameters for sweep in sweeps}

    name = "Fair LogLoss DP"
    assert spaces() == {}
    assert spaces(name) == {name: TECHNIQUES[name].space}
    space = {"FAIR_LOGLOSS_DP_C": {"distribution": "categorical", "values": [1.0, 2.0]}}
    sweep = {"method": "grid", "metric": {"name": "sum_abs_subdominance_val"}, "parameters": space}
    lab.write("configs/sweeps/fair_logloss_dp.yaml", sweep)
    assert spaces() == spaces(name) == {name: space}
