import subprocess
import sys
import time

import psutil

from runtime.processes.child import started
from tests.support import ROOT

WAITS = "import os, time; print(os.getpid(), flush=True); time.sleep(120)"


def has_gone(pid):
    for _ in range(200):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.1)
    return False


def test_what_a_shell_has_started_ends_with_the_shell():
    with started(f'"{sys.executable}" -c "{WAITS}" && echo never', b"", stderr=subprocess.DEVNULL) as shell:
        pid = int(shell.stdout.readline())
    assert has_gone(pid)


def test_a_child_that_waits_for_its_input_ends_when_its_parent_is_killed():
    child = WAITS.replace("time.sleep(120)", "time.sleep(120) if os.name == 'nt' else input()")  # a job needs no help
    program = (
        "import sys, time; from runtime.processes.child import started\n"
        f"with started([sys.executable, '-c', {child!r}], None, stderr=-3, stdout=1): time.sleep(120)"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT, stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    assert has_gone(pid)
