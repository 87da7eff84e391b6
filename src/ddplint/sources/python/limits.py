"""How large and how deep an input may be. Past a limit a file is refused, and the others are still read."""

MEGABYTE = 1024 * 1024

MAX_SCRIPT_BYTES = 4 * MEGABYTE  # also the most code that a notebook's cells may hold together
MAX_NOTEBOOK_BYTES = 50 * MEGABYTE  # outputs hold images
MAX_COMMAS = 400_000  # a table of data, whose tree would take a kilobyte for each element

# Operators in one expression, or `elif`s in one statement: each is a level of the syntax tree.
MAX_NESTING = 2_000
# libcst's parser recurses on the native stack with no check, and its visitors on Python's.
MAX_LIBCST_NESTING = 500
# In one logical line. libcst aborts the process when it runs out of memory.
MAX_LIBCST_CHARACTERS = 100_000
