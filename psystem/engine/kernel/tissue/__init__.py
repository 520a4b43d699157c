"""The configuration: cells, bags, rows and the values in them."""
