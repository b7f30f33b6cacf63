"""Benchmarks against KenLM, NLTK and the tokenizer libraries. Run `python -m benchmarks --help`."""
