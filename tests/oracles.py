"""Slow, literal versions of definitions, which share no code with frwo."""

import numpy as np


def alpha(model, demos, lamda):
    order = sorted(range(len(demos)), key=lambda j: demos[j])
    model, demos = [model[j] for j in order], [demos[j] for j in order]
    reached = [m for m in range(len(demos)) if model[m] + lamda <= sum(demos[: m + 1]) / (m + 1)]
    ahead = [m for m in range(min(reached, default=len(demos) - 1) + 1) if demos[m] > model[m]]
    return min(100, 1 / (demos[ahead[-1]] - model[ahead[-1]])) if ahead else 100


def alphas(model, demos, lamda=1e-3):
    return np.array([alpha(m, d, lamda) for m, d in zip(model.T, demos.T, strict=True)])


def sum_abs(model, demos, lamda=1e-3):
    return np.maximum(0, alphas(model, demos, lamda) * (model - demos) + 1).mean()


def default_losses(y, decided, z):
    """Acc, AccPar, DemPar, EqOpp and TNRPar as losses, for two groups. Chances work too."""

    def gap(values, among):
        return abs(values[among & (z == 1)].mean() - values[among & (z == 0)].mean())

    wrong, everyone = abs(y - decided), y >= 0
    gaps = [(wrong, everyone), (decided, everyone), (decided, y == 1), (decided, y == 0)]
    return np.array([wrong.mean(), *(gap(*pair) for pair in gaps)])


def by_demonstration(y, decided, z, masks):
    return np.array([default_losses(y[rows], decided[rows], z[rows]) for rows in masks])
