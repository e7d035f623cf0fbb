"""File formats: from bytes to cells or to a context, and back."""
