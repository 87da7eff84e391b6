"""What `--fix` does: chooses among the findings' fixes, edits users' code, and writes it safely."""
