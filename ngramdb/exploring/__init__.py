"""What surrounds the views and macros in Python: saving results, the shell, charts and summaries."""
