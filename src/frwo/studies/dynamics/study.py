"""The dynamics study, as the pipeline sees it."""

from frwo.pipeline.study import Study
from frwo.studies.dynamics import plan, settings, summary

STUDY = Study(settings.resolve, plan.plan, summary.summarise)
