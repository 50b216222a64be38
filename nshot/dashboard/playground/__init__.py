"""Live prompts, and the models that answer them."""
