"""The five papers and the book, over the mapping library that lies beside this folder."""
