"""Cutting n-grams into shards of bounded size, by their contexts read newest word first.

An n-gram, its siblings and its suffixes then share a shard, so each shard can be counted and estimated alone.
Rows here are NumPy records with the int32 fields h1, h2, .. and w, perhaps h0 for a group, and any others.
"""
