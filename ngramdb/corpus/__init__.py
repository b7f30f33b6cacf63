"""The tokenized corpus: adding inputs to a database, and splitting a corpus for training and testing."""
