"""The Run page: a form for an experiment, and the job that computes it."""
