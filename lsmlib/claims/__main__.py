"""Recompute the stored results: ``python -m lsmlib.claims``. An interrupted run resumes."""

import sys

from lsmlib.claims.stored import all_trials, refresh
from lsmlib.core.errors import InputError

if __name__ == "__main__":
    try:
        for trial in all_trials():
            print(*trial, "computed" if refresh(*trial) else "is current", flush=True)
    except InputError as error:
        sys.exit(str(error))
