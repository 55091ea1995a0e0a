"""The Sphinx extension that makes the book's real-data pages and its computed passages."""
