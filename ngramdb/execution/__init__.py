"""How work runs: the memory budget, tasks on threads or a cluster, and the one place that runs SQL files."""
