import numpy as np
import pandas as pd
import pytest

from frwo.performative.credit_data import FEATURES, LABEL


@pytest.fixture(scope="session")
def made_up_credit():
    """The credit data's columns, with invented rows."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.gamma(4, 10, (300, 10)).round(2), columns=list(FEATURES))
    odds = (table[FEATURES[0]] - table[FEATURES[5]]) / 20 - 0.5
    table.insert(0, LABEL, (rng.logistic(size=300) < odds).astype(int))
    table.loc[:9, "MonthlyIncome"] = np.nan
    return table


@pytest.fixture(scope="session")
def applicants():
    rng = np.random.default_rng(1)
    town = rng.choice(["north", "south"], 600)
    income = rng.normal(np.where(town == "north", 55, 45), 10).round(1)
    debt, job = rng.gamma(3, 2, 600).round(1), rng.choice(["clerk", "cook", "nurse"], 600)
    repaid = rng.logistic(size=600) < (income - 50) / 6 - (debt - 6) / 4 + (job == "nurse")
    columns = {"income": income, "debt": debt, "job": job, "town": town}
    return pd.DataFrame(columns | {"outcome": np.where(repaid, "paid", "unpaid")})
