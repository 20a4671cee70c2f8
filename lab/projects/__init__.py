"""A learner's own work: plugins, changed prompts, and the folder that `playground new` writes from `starters/`."""
