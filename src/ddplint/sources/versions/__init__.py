"""The versions of a project's libraries: from requirements, lock files, environments and notebooks."""
