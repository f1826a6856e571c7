"""Many texts: jobs, their input, worker processes, shards and Ray."""
