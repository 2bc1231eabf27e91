#!/usr/bin/env bash
# Run the stored-data promises and a quick set of tests at the two ends of what frwo supports.
#
#   scripts/check_versions.sh oldest   Python 3.11, with each direct dependency at its lower bound
#   scripts/check_versions.sh newest   the newest Python, with the locked versions
#
# More arguments replace the quick set, as in: scripts/check_versions.sh oldest tests/data
# Neither environment has torch, so both also show that frwo works without it.
set -euo pipefail
cd "$(dirname "$0")/.."

end="${1:-}"
case "$end" in
    oldest) version=3.11 ;;
    newest) version=3.15 ;;
    *) echo "usage: $0 oldest|newest [PYTEST_ARGUMENT...]" >&2; exit 2 ;;
esac
shift

# What users stored must open with no optional package, so a missing one fails these tests.
promises=tests/promises/test_stored.py
# Between them, these use every direct dependency but torch.
quick=(
    tests/audit/test_commands.py
    tests/audit/test_predict.py
    tests/classifiers/test_frwo_classifier.py
    tests/classifiers/test_policy_solver.py
    tests/classifiers/test_saving.py
    tests/classifiers/test_scikit_learn.py
    tests/cli/test_pausing.py::test_dask_gives_the_same_numbers_with_a_worker_lost_and_refuses_other_code
    tests/cli/test_wandb.py::test_a_run_counts_as_sent_only_when_the_server_has_it
    tests/cli/test_wandb.py::test_deleted_runs_stay_deleted_until_they_are_sent_again_under_new_ids
    tests/data/test_tables.py
    tests/data/test_workbooks.py
    tests/dynamics/test_gin.py
    tests/dynamics/test_gymnasium.py
    tests/dynamics/test_intervals.py
    tests/pipeline/test_destination.py
    tests/pipeline/test_workers.py
    tests/pipeline/test_yaml.py
    tests/report/test_report.py::test_the_notebook_runs_and_saves_the_same_files
    tests/studies/test_experts.py
    tests/tuning/test_engines.py
)

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

python="$version"
if command -v micromamba > /dev/null; then
    micromamba create --quiet --yes --prefix "$scratch/python" \
        --override-channels --channel conda-forge "python=$version"
    python="$scratch/python/bin/python"
fi

# Compiling only the modules that the tests import is quicker than compiling all.
unset PYTHONPATH PYTHONDONTWRITEBYTECODE UV_COMPILE_BYTECODE
export VIRTUAL_ENV="$scratch/env" UV_PROJECT_ENVIRONMENT="$scratch/env"
uv venv --quiet --python "$python" "$VIRTUAL_ENV"
wanted=(--group test --extra boosting --extra cluster --extra notebook)
if [ "$end" = oldest ]; then
    uv pip install --quiet --resolution lowest-direct -r pyproject.toml "${wanted[@]}" --editable .
else
    uv sync --quiet --locked --python "$python" --no-default-groups "${wanted[@]}"
fi
export PATH="$VIRTUAL_ENV/bin:$PATH"

echo "The $end versions, on $(python --version):"
uv pip list --quiet --format freeze | grep -E '^(numpy|pandas|scikit-learn|scipy|wandb)=='
export PYTEST_ADDOPTS='-m "slow or not slow"'
if [ $# -gt 0 ]; then
    pytest "$@"
else
    pytest --strict-extras "$promises"
    FRWO_TEST_EXAMPLES=20 pytest "${quick[@]}"
fi
