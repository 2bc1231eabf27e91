from frwo.pipeline.study import Study
from frwo.studies.performative.plan import plan
from frwo.studies.performative.resolve import resolve
from frwo.studies.performative.summary import summarise

STUDY = Study(resolve, plan, summarise)
