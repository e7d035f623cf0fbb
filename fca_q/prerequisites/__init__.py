"""Evidence for and against prerequisites, from responses."""
