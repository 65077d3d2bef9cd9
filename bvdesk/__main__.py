"""`python -m bvdesk` is the same as `bvdesk`."""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # the current folder, where a stray random.py may lie beside the data

    from bvdesk.cli import main

    raise SystemExit(main())
