"""The lasting tag of each class of ours that a saved model can hold, and where that class lives.

A file holds tags and never these places, so a class can move or be renamed if its line follows it.
A module is imported only when a file holds one of its tags.

A dataclass is stored as its fields, less those declared with `metadata={"saved": False}`. An
estimator is stored as its parameters and fitted attributes. Both are rebuilt by their constructor,
so a field or parameter that is added later takes its default. Tags and the names of fields are part
of the format: the archives in tests/promises/stored hold every release to them.
"""

from frwo.core.saved.table_parts import TABLE_PARTS

PARTS = {
    "FRWO": "frwo.classifiers.frwo_classifier:FRWOClassifier",
    "post-processing": "frwo.classifiers.post_processing:PostProcessingClassifier",
    "fair log-loss": "frwo.classifiers.fair_logloss:FairLogLossClassifier",
    "superhuman": "frwo.classifiers.superhuman.linear:SuperhumanClassifier",
    "superhuman network": "frwo.classifiers.superhuman.neural:SuperhumanNetworkClassifier",
    "forest": "frwo.classifiers.forest:CountedForest",
    "trees": "frwo.classifiers.trees:Trees",
    "scorer": "frwo.classifiers.scoring:Scorer",
    "feature coder": "frwo.classifiers.features:FeatureCoder",
    "rare values": "frwo.classifiers.features:Rare",
    "gap filler": "frwo.classifiers.features:GapFiller",
    "baseline encoder": "frwo.classifiers.encoding:BaselineEncoder",
    "baseline bins": "frwo.classifiers.encoding:_Bins",
    "baseline categories": "frwo.classifiers.encoding:_Categories",
    "score bins": "frwo.classifiers.states:ScoreBins",
    "known rows": "frwo.classifiers.states:KnownRows",
    "threshold rule": "frwo.classifiers.thresholds:ThresholdRule",
    **TABLE_PARTS,
}
