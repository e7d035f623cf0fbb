"""Diagnostic models: item forms, the one EM, and residuals."""
