"""The output folder: the jobs that it holds, and what a later job takes from them."""
