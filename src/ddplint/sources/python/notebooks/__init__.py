"""Notebooks: the formats that hold cells, IPython's magics, and the program that the cells make."""
