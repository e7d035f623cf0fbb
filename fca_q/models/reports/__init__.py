"""Reports of a fit in HTML: a technical one, and pages for learners and classes."""
