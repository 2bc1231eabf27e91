#!/usr/bin/env bash
# Install frwo without torch, from its wheel and then from git, and use it outside the checkout.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

uv run --quiet --no-sync --project "$checkout" frwo-init "$scratch/expected" > /dev/null

# The wheel is built from the source archive, so this checks both.
uv build --quiet --out-dir "$scratch/dist" "$checkout"
uv venv --quiet --python "$(uv python find --project "$checkout")" "$scratch/env"
export VIRTUAL_ENV="$scratch/env" PATH="$scratch/env/bin:$PATH"
unset PYTHONPATH UV_COMPILE_BYTECODE

use() {
    mkdir "$scratch/$1" && cd "$scratch/$1"
    frwo --config main --set N_TRIALS=1 --set 'SELECTED_DATASETS=["COMPAS"]' > run.log
    grep "30 runs succeeded, 0 failed" run.log
    frwo-sessions | grep "finished  *30/30"
    frwo-sync --export main.sqlite > /dev/null
    frwo-verify main.sqlite --sample 2 | grep "Verdict: identical"
    frwo-init own > /dev/null
    diff -r own "$scratch/expected"
    python -c "import frwo; frwo.read_packaged('compas').to_csv('compas.csv', index=False)"
    frwo-audit compas.csv --group race --decisions decile_score --decision-positive '>=6' |
        grep "four-fifths rule"
    frwo-fit compas.csv --label two_year_recid --positive 1 --drop is_recid --group sex \
        --decisions decile_score --decision-positive '>=6' > fit.log
    frwo-predict model.frwo compas.csv 2> /dev/null | tail -1
}

cd "$scratch"
uv pip install --quiet dist/*.whl
use from-wheel
if git -C "$checkout" diff --quiet HEAD -- configs 2> /dev/null; then
    uv pip install --quiet --reinstall-package frwo "frwo @ git+file://$checkout"
    use from-git
fi
echo "The installed package works."
