"""Statistics on arrays and tables. Nothing here opens a file."""
