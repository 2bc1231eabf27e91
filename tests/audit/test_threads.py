import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import ThreadpoolController

import frwo
from tests.loans import loans


def fit_a_table():
    roles = {"label": "repaid", "positive": "yes", "group": "sex", "id": "client"}
    frwo.fit_table(loans(), test=loans(800)[600:], quiet=True, **roles)


def fit_a_rule():
    table = loans()
    rule = frwo.RuleClassifier()
    rule.fit(table[["age", "income"]], table["repaid"], sensitive_features=table["sex"])


@pytest.mark.parametrize("work", [fit_a_table, fit_a_rule])
def test_a_fit_boosts_on_one_thread_and_leaves_the_callers_threads_alone(monkeypatch, work):
    openmp, threads = ThreadpoolController().select(user_api="openmp"), set()
    fit = HistGradientBoostingClassifier.fit

    def counts():
        return {library["num_threads"] for library in openmp.info()}

    def spy(model, *arguments, **options):
        threads.update(counts())
        return fit(model.set_params(max_iter=10), *arguments, **options)

    monkeypatch.setattr(HistGradientBoostingClassifier, "fit", spy)
    with openmp.limit(limits=2):
        work()
        assert threads == {1} and counts() == {2}
