"""Plain PyTorch in place of the CPU kernels that vLLM's wheel lacks. vLLM imports it as `vllm._C`.

Both caches have the shape (blocks, KV heads, tokens per block, head size). A token's slot is its
block's number times the block size, plus its place in the block.
"""

import os

import torch
from vllm.platforms.cpu import CpuPlatform
from vllm.utils import cpu_triton_utils, system_utils

KV_CACHE_BYTES = 64 * 2**20


def compute_slot_mapping(_count, _most, query_starts, positions, block_table, _stride, *rest):
    slots, block_size, *_ = rest
    request_of_token = torch.repeat_interleave(query_starts.diff().long())
    positions = positions[: len(request_of_token)]
    blocks = block_table[request_of_token, positions // block_size]
    slots[: len(positions)] = blocks * block_size + positions % block_size


def store_in_cache(key, value, key_cache, value_cache, slots, *_):
    block_size = key_cache.size(2)
    blocks, places = slots // block_size, slots % block_size
    key_cache[blocks, :, places] = key[: len(slots)]
    value_cache[blocks, :, places] = value[: len(slots)]


def attend(query, key_cache, value_cache, output, query_starts, lengths, scale, *options):
    """Causal attention, one request at a time. It has no ALiBi and no sliding window."""
    _causal, _alibi_slopes, _sliding_window, block_table, *_ = options
    block_size = key_cache.size(2)
    for request, length in enumerate(lengths.tolist()):
        start, end = query_starts[request : request + 2].tolist()
        positions = torch.arange(length)
        blocks, places = block_table[request, positions // block_size], positions % block_size
        query_positions = positions[length - (end - start) :]
        output[start:end] = torch.nn.functional.scaled_dot_product_attention(
            query[start:end].transpose(0, 1),
            key_cache[blocks, :, places].transpose(0, 1),
            value_cache[blocks, :, places].transpose(0, 1),
            attn_mask=positions <= query_positions[:, None],
            scale=scale,
            enable_gqa=True,
        ).transpose(0, 1)


def unused(*_):
    return torch.zeros(1)


def configure(config, original=CpuPlatform.check_and_update_config):
    """Let a bare `vllm serve MODEL` start, so that the lab adds no flag to a printed command."""
    config.compilation_config.mode = type(config.compilation_config.mode).NONE
    config.compilation_config.custom_ops = ["none"]
    if config.cache_config.kv_cache_memory_bytes is None:
        config.cache_config.kv_cache_memory_bytes = KV_CACHE_BYTES
    original(config)


def fork_workers():
    """Fork, as vLLM does on a GPU. On a CPU it spawns, and each process imports it all again."""
    os.environ["VLLM_WORKER_MULTIPROC_METHOD"] = "fork"


kernels = torch.ops._C
kernels.cpu_attn_reshape_and_cache = store_in_cache
kernels.cpu_attention_with_kv_cache = attend
kernels.init_cpu_memory_env = kernels.get_scheduler_metadata = unused
kernels.greedy_argmax = lambda logits: logits.argmax(-1)
kernels.fused_gumbel_argmax = lambda logits, _seeds: logits.softmax(-1).multinomial(1)[:, 0]
# vLLM's wrapper of this kernel takes its arguments in another order than its caller gives them.
# The caller already holds the wrapper, so its code is replaced.
cpu_triton_utils._compute_slot_mapping_kernel_impl.__code__ = compute_slot_mapping.__code__
CpuPlatform.check_and_update_config = staticmethod(configure)
system_utils._maybe_force_spawn = fork_workers
