"""One reader for each way of laying out labels. Each gives a `Reading`."""
