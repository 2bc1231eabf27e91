"""The studies that an experiment config can name with STUDY."""

from frwo.pipeline.study import Study
from frwo.studies.imitation import layers, plan, summary

STUDIES = {"imitation": Study(layers.resolve, plan.plan, summary.summarise)}

# Functions from a study's runs to its Findings. They load only when a report is made.
REPORTERS = {"imitation": "frwo.studies.imitation.report.findings:findings"}
