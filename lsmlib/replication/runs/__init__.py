"""One run of a notebook: its parameters, what it shows and what it writes."""
