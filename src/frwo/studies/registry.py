"""The studies that an experiment config can name with STUDY."""

from frwo.pipeline.study import Study
from frwo.studies.imitation import layers, plan, summary

STUDIES = {"imitation": Study(layers.resolve, plan.plan, summary.summarise)}
