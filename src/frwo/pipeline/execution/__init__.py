"""Running jobs in other processes.

`dispatch` hands jobs to a pool: the local one in `pools`, or Dask's in `cluster`, whose workers run
`dask_task`. In each worker process, `execute` runs one job and returns its result. `worker` is that
process's main loop, and `processes` sees that none outlives its parent. `job_locks` keeps two
sessions from computing the same job, and `slow_jobs` tells which take too long. `control` lets a
session be paused, and `activity` lets other processes see what it is doing. `interrupts`
keeps Ctrl-C from striking where it would leave a lock held. `threads` keeps each job to one
thread.
"""
