# A training script saved its arguments in the same pickle as the weights.
files:
  train.py: |
    import argparse, torch
    from safetensors.torch import load_file
    weights = load_file("model/model.safetensors")
    torch.save({**weights, "args": argparse.Namespace(epochs=3)}, "model/pytorch_model.bin")
setup: python3 train.py && rm model/model.safetensors
check_shows: pytorch_model.bin
