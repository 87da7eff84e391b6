"""How a project starts its scripts: torchrun, accelerate and the like, in shell scripts and notebooks."""
