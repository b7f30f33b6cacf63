"""Run ngramdb's command line in small shards, and signal it just before its Nth renaming or removal of a file.

usage: interrupted.py N SIGNAL ARGUMENT...   (N = 0 lets it finish, and prints how many such moments there were)
"""

import atexit
import itertools
import os
import signal
import sys

from ngramdb.cli import main
from ngramdb.sharding import plan

moment, name, *sys.argv[1:] = sys.argv[1:]
moments = itertools.count(1)


def interrupt(event, arguments):
    if event in ("os.rename", "os.rmdir") and next(moments) == int(moment):
        os.kill(os.getpid(), getattr(signal, name))


plan.BEST_ROWS = 500
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt)
atexit.register(lambda: print(next(moments) - 1))
main()
