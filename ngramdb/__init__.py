"""N-gram counts and language models as Parquet tables that you can query in SQL."""

__version__ = "0.1.0"
