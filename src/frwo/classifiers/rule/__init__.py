"""`RuleClassifier`: one score and one cut-off, fitted within limits or against past decisions.

`classifier` is the estimator. Through `reading` it turns its rows into a `sample`, and it reads its
settings into a `goal`. Then `fitting` takes these steps.

1. `chances` learns each row's chance of each label and group, and makes *components* of them. The
   best rule that does not read the group is a cut on a weighted sum of those. `base_fit`
   fits the model of the label on each split, in a way that the rule's controls can share.
2. `tree_score`, over the columns' `bins`, or else `linear_score` imitates the components. Both are
   linear in what they imitate, so any weighted sum of the components is again one such score.
3. `search` chooses the weights and the cut-off on held-out rows. It judges candidates by the goal,
   which allows for the `noise` in those rows.

`doubts` says what a user should know about the result. `frontier` repeats the search under other
limits, and `reasons` puts a score's contributions into words.
"""
