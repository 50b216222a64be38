"""One prompt written by hand, and its answers, for the playground and `nshot prompt`."""
