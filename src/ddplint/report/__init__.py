"""What a run prints. `formats/` has one file per output format, and the rest is what they share."""
