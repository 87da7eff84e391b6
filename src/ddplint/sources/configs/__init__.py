"""YAML, JSON and TOML configs, and what OmegaConf and Hydra make of them."""
