from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import ThreadpoolController

import frwo
from tests.loans import loans


def test_a_fit_boosts_on_one_thread_and_leaves_the_callers_threads_alone(monkeypatch):
    openmp, threads = ThreadpoolController().select(user_api="openmp"), set()
    fit = HistGradientBoostingClassifier.fit

    def counts():
        return {library["num_threads"] for library in openmp.info()}

    def spy(*arguments, **options):
        threads.update(counts())
        return fit(*arguments, **options)

    monkeypatch.setattr(HistGradientBoostingClassifier, "fit", spy)
    with openmp.limit(limits=2):
        frwo.fit_table(
            loans(), label="repaid", positive="yes", group="sex", id="client", quiet=True
        )
        assert threads == {1} and counts() == {2}
