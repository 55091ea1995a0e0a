"""``python -m lsmlib`` is the ``lsmlib`` command."""

from lsmlib.cli import main

if __name__ == "__main__":
    main()
