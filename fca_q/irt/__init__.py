"""Models with one continuous trait."""
