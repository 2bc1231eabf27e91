"""The Superhuman Fairness network and its Fixed twin."""

from functools import partial

import torch

from frwo.classifiers.superhuman.neural import SuperhumanNetworkClassifier
from frwo.studies.imitation.techniques.superhuman import fit_variant
from frwo.studies.imitation.techniques.task import Fitted, Task


def _fit(prefix: str, task: Task) -> Fitted:
    torch.set_num_threads(1)  # The number of threads changes the order of sums.
    settings = task.settings
    model = SuperhumanNetworkClassifier(
        fixed="FIXED" in prefix,
        hidden_nodes=settings[prefix + "HIDDEN_NODES"],
        base_fit_epochs=settings[prefix + "BASE_FIT_EPOCHS"],
        base_fit_learning_rate=settings[prefix + "BASE_FIT_LR"],
        lr_boost_factor=settings[prefix + "LR_BOOST_FACTOR"],
        lr_decay_gamma_frac=settings[prefix + "LR_DECAY_GAMMA_FRAC"],
        device=settings[prefix + "DEVICE"],
    )
    return fit_variant(model, prefix, task)


published = partial(_fit, "SH_NN_")
fixed = partial(_fit, "SH_NN_FIXED_")
