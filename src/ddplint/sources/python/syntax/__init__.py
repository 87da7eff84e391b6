"""Python text to a syntax tree, whatever its version, and without crashing the parser."""
