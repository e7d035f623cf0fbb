"""Run the command as `python -m fca_q`."""

from fca_q.cli import main

if __name__ == "__main__":
    main()
