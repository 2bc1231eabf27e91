"""The one declaration of each technique, which the study, frwo-fit, tuning and the report read.

A technique is an estimator and a `Technique`. The declaration is plain data and names its estimator
as text, so reading it imports no model.

- `declaration` and `parameters` say what can be declared, and `base_models` holds the base models
  that several techniques share.
- `catalog` declares frwo's own techniques, and `user_defined` reads those of a user.
- `recipe` is all that a job gets: one declaration with its settings filled in. A job never imports
  the catalog, so a change to one technique leaves the others' stored results valid.
- `records` has the functions that read a fitted estimator's training history.
- `config_files` writes the declared defaults and search spaces as YAML, and `search` reads such a
  space and draws from it.
"""

from frwo.techniques.catalog import FRWO, TECHNIQUES, full_names, short_name
from frwo.techniques.declaration import Technique
from frwo.techniques.parameters import Parameter

__all__ = ["FRWO", "TECHNIQUES", "Parameter", "Technique", "full_names", "short_name"]
