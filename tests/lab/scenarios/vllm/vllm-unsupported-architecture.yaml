# Training with FSDP saves its wrapper's class name.
setup: sed -i s/LlamaForCausalLM/FSDPLlamaForCausalLM/ model/config.json
check_shows: FSDPLlamaForCausalLM
