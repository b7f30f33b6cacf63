"""The three reserved words. They have the same ids in every vocabulary."""

UNK, BOS, EOS = "<unk>", "<s>", "</s>"
MARKERS = (UNK, BOS, EOS)
UNK_ID, BOS_ID, EOS_ID = range(3)
