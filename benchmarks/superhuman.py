"""One Superhuman Fairness iteration on Adult, beside drawing and scoring row by row in NumPy."""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from frwo import BaselineEncoder, SuperhumanClassifier
from frwo.data.builtin import load_dataset
from frwo.data.splits import SplitRule
from frwo.studies.imitation.trial import Trial, draw_splits
from tests.oracles import default_losses

N_REPEATS = 5


def main() -> None:
    train = draw_splits(Trial(load_dataset("Adult"), SplitRule(42), 0, 50))["train"]
    x, y, z = BaselineEncoder().fit_transform(train.people.inputs), train.y, train.people.z
    rng = np.random.default_rng(0)
    shown = {
        "demonstrations": y ^ (rng.random(len(y)) < 0.2),
        "demonstration_rows": train.demonstrations,
    }

    def fit(n_iterations: int) -> tuple[float, int]:
        model = SuperhumanClassifier(
            fixed=True, n_iterations=n_iterations, n_restarts=1, random_state=0
        )
        start = time.perf_counter()
        model.fit(x, y, sensitive_features=z, **shown)
        return time.perf_counter() - start, len(model.curve_["subdom_sum"])

    def by_rows() -> float:
        start, p = time.perf_counter(), 1 / (1 + np.exp(1 - x.mean(axis=1)))
        for rows in train.demonstrations:
            drawn = 1.0 * (rng.random(rows.sum()) < p[rows])
            default_losses(y[rows], drawn, z[rows])
            drawn @ x[rows]
        return time.perf_counter() - start

    (short, _), (long, count) = (min(fit(n) for _ in range(N_REPEATS)) for n in (1, 60))
    ours, plain = (long - short) / (count - 1), min(by_rows() for _ in range(N_REPEATS))
    print(f"One iteration: {ours * 1000:.1f} ms, after {(short - ours) * 1000:.0f} ms of set-up")
    print(f"Row by row: {plain * 1000:.0f} ms, {plain / ours:.0f} times as long")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
