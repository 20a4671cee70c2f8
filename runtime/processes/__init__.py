"""Work in another process. `child.started` starts every one of them, and `WorkerPool` runs Python functions there."""
