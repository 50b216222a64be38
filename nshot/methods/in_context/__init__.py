"""In-context learning (Brown et al. 2020): a prompt, and no weight changes."""
