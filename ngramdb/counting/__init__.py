"""From the corpus to counts: number the words, cut the text into windows, shuffle them, and count each shard."""
