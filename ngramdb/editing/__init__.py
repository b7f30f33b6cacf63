"""Checking a model, and making new models from finished ones: pruned and mixed.

A model's files are sorted by context, newest word first. The lower-order rows that a piece of one file needs are
therefore a narrow range of theirs, and are found by merging. Only new rows, in another order, need a shuffle.
"""
