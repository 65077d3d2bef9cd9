"""`python -m bvdesk` is the same as `bvdesk`."""

from bvdesk.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
