"""A job for a worker process."""

import os
import time


def work(seconds):
    time.sleep(seconds)
    return os.getpid()
