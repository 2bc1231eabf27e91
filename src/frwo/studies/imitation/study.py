"""The imitation study, as the pipeline sees it."""

from frwo.pipeline.study import Study
from frwo.studies.imitation import layers, plan, summary

STUDY = Study(layers.resolve, plan.plan, summary.summarise)
