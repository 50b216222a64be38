"""Language models and encoders: text in, numbers out. Only `hub`, `known`, `memory`, `settings`, `shared`
and `server` can be imported without torch.
"""
