"""What a table's columns mean: their roles, classes and times."""
