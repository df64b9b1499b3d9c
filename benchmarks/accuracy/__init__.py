"""The accuracy benchmark: what each way of balancing adds to a model on held-out speakers and recordings."""
