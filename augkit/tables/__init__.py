"""Label files in, columns of text out."""
