"""PyTorch's core. Its other parts are in `sketches/torch/`."""
