"""Tuning a method on held-out text: gather each token's statistics from the count shards once, then fit in memory.

A fitter is a module with `WANTED`, the statistics that it needs, and `fit(statistics, start, given)`.
"""
