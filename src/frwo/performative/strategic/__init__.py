"""People in any table respond to a classifier, at a cost that depends on their group."""
