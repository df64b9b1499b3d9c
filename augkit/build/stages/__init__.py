"""The stages of a job, in the order source, decode, plan, write, describe. `build/job.py` calls them."""
