"""What sketches are built from, beside `inputs/`. `sketches/_primitives.pyi` documents each one."""
