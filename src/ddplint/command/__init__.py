"""What the command line does around the analysis: from flags and paths to the findings that are shown."""
