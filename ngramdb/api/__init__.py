"""The Python interface. `Database` is put together from one module for each family of commands."""
