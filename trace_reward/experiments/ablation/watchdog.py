"""Kill a job and every process that it started, as soon as standard input closes: `watchdog.py PID`.

The ablation holds the other end of that pipe, so the pipe closes however the ablation ends, even by `kill -9`.
This file runs as a script, and imports nothing that is slow to load.
"""

import sys
from contextlib import suppress
from threading import Thread

import psutil


def kill_when_input_closes(job: psutil.Process) -> None:
    reader = Thread(target=sys.stdin.read)
    reader.start()
    # They are listed as the job runs, since a launcher that is killed leaves no trace of its workers.
    processes = {job}
    while reader.is_alive():
        reader.join(timeout=1)
        with suppress(psutil.NoSuchProcess):
            processes.update(job.children(recursive=True))
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


if __name__ == "__main__":
    with suppress(psutil.NoSuchProcess):
        kill_when_input_closes(psutil.Process(int(sys.argv[1])))
