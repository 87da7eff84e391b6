"""How settings reach a script: its command line, options, config files and processes."""
