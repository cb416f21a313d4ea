"""The one way to share work among threads, processes and a Dask cluster.

A `Runner` takes jobs, each some trials of one scenario. The `backlog` cuts them into tasks, which the threads of a
`dispatch` take one by one. A thread plays compiled rules itself, and sends other tasks to a process or to the cluster.
The calling thread only watches, so it stays free for progress, deadlines and Ctrl-C. A trial's result never depends
on where it was played, or on how the work was cut.
"""

from .backlog import MAX_CELLS
from .cluster import Cluster
from .job import Job, Played
from .runner import OutOfTime, Runner, worker_count

__all__ = ["MAX_CELLS", "Cluster", "Job", "OutOfTime", "Played", "Runner", "worker_count"]
