"""Can a classifier beat a decision-maker on accuracy and every fairness measure at once?"""
