files:
  adapter/adapter_config.json: >-
    {"peft_type": "LORA", "r": 24, "lora_alpha": 24, "target_modules": ["o_proj"]}
  make_adapter.py: |
    import numpy
    from safetensors.numpy import save_file

    layer = "base_model.model.model.layers.0.self_attn.o_proj"
    shapes = {"lora_A": (24, 128), "lora_B": (128, 24)}
    weights = {f"{layer}.{name}.weight": numpy.zeros(shape, "f4") for name, shape in shapes.items()}
    save_file(weights, "adapter/adapter_model.safetensors")
  request.json: '{"model": "tuned", "messages": [{"role": "user", "content": "Hello"}], "max_tokens": 4}'
setup: python3 make_adapter.py
launch: vllm serve "$PWD/model" --enable-lora --lora-modules tuned="$PWD/adapter"
check_shows: '"r": 24'
