"""Many trials of the paper's experiment, run in parallel and kept on disk."""
