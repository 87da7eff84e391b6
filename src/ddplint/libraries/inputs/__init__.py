"""How settings reach a script: arguments, files, trees of settings, signatures and processes."""

from ddplint.libraries.inputs import (
    declared,
    files,
    overrides,
    processes,
    references,
    scripts,
    signatures,
    trees,
)

__all__ = ["declared", "files", "overrides", "processes", "references", "scripts", "signatures", "trees"]
