"""Users' programs: scripts and notebooks as syntax trees, and the files that imports name."""
