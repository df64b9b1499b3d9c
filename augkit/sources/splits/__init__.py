"""The splits and folds that a source gives, in folders, columns, names and lists."""
