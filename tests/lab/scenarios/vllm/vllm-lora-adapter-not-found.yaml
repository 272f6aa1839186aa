files:
  adapter/adapter_config.json: >-
    {"peft_type": "LORA", "r": 8, "lora_alpha": 8, "target_modules": ["o_proj"]}
  make_adapter.py: |
    import numpy
    from safetensors.numpy import save_file

    layer = "base_model.model.model.layers.0.self_attn.o_proj"
    shapes = {"lora_A": (8, 128), "lora_B": (128, 8)}
    weights = {f"{layer}.{name}.weight": numpy.zeros(shape, "f4") for name, shape in shapes.items()}
    save_file(weights, "adapter/adapter_model.safetensors")
  request.json: '{"model": "tuned", "messages": [{"role": "user", "content": "Hello"}], "max_tokens": 4}'
# Training leaves the adapter one level down.
setup: python3 make_adapter.py && mkdir output && mv adapter output/checkpoint-500
launch: vllm serve "$PWD/model" --enable-lora --lora-modules tuned="$PWD/output"
check_shows: checkpoint-500/adapter_config.json
unknowable:
  adapter_dir: {value: output/checkpoint-500, why: The log does not list the checkpoints.}
