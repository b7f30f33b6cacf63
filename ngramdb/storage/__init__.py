"""The database folder: Parquet files that never change, under one manifest that is replaced whole."""
