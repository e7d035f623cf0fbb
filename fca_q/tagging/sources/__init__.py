"""The sources of evidence on an item's row: a module each, all giving `Evidence`."""
