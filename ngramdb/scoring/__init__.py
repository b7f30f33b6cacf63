"""Putting a model to work: perplexity, scores for each row of a dataset, prediction, generation and classification.

All of it is written against `scorer.Scorer`, which the SQL macros and the packed model both stand behind.
"""
