"""Request logs in the shapes that each server prints. «» marks exactly what must be masked."""

import json
import re

import pytest

from tests.support.engine import OOM, SHUT, cause_of, run, stored, traceback
from troubleshoot.engine import InputError, Limits

VLLM = "INFO 03-01 09:00:00 [logger.py:41] "
SGLANG = "[2025-03-01 09:00:00] "
TGI = "2025-03-01T09:00:00.000000Z DEBUG generate: text_generation_router::server: "
REQUESTS = [
    f"{VLLM}Received request cmpl-1: prompt: '«My name is Ann.\\nIs \"x\" due?»', params: "
    "SamplingParams(n=1, stop_token_ids=[128009], max_tokens=16), "
    "prompt_token_ids: «[5, 6, 7]», lora_request: None.",
    f'{VLLM}Received request cmpl-2: prompt: "«it\'s Ann»", params: None, prompt_token_ids: None',
    f'{VLLM}Request cmpl-3 details: prompt: \'«it\\\'s, "Ann", "a": ]»\', prompt_token_ids: «[5]»',
    f"{VLLM}Generated response cmpl-4: output: '«Dear Ann»', output_token_ids: «[8]», "
    "finish_reason: stop",
    f'{VLLM}Request 5 JSON body: {{"messages":«[{{"role":"user","content":"a ] Ann"}}]»,"n":1}}',
    f'{VLLM}Request 6 JSON body: {{"model":"m","input":"«Ann»","dimensions":8}}',
    f"{VLLM}Dumping scheduler output: NewRequestData(req_id=7,prompt_token_ids=«[5, 6]»,mm=[]), "
    "new_token_ids=«[[1], [2]]», all_token_ids=«{'7': [5, 6]}», num_computed_tokens=[4]",
    "RequestOutput(request_id=0, prompt='«Ann»', outputs=[CompletionOutput(index=0, text='«Hi»', "
    "token_ids=«[8]», logprobs=«[{8: Logprob(logprob=-0.1, decoded_token='Hi')}]», stop=None)])",
    "Prompt: '«Ann is»', Generated text: '« a nurse»'",
    "DEBUG 03-01 09:00:00 [hermes_tool_parser.py:9] delta_text: «Dear Ann»",
    f"{SGLANG}Receive: obj=GenerateReqInput(rid='a', text='«Ann»', input_ids=None, stream=True)",
    f"{SGLANG}Finish: obj=GenerateReqInput(text='«An»' ... '«nn»', input_ids=«[1]» ... «[2]», "
    "image_data=«['data:image/png;base64,AAAA']»), out={'text': '«Hi»', 'output_ids': «[8]», "
    "'meta_info': {'finish_reason': {'type': 'abort', 'message': 'Queue is full'}}}",
    f"{SGLANG}Receive OpenAI: obj={{'messages': «[{{'role': 'user', 'content': 'Ann'}}]», 'n': 1}}",
    '{"event": "request.finished", "obj": {"text": "«Ann»"}, "out": {"text": "«Hi»"}}',
    f"{SGLANG}Req(rid=a, input_ids=«[1, 2]», output_ids=[])",
    "batch: input_ids=tensor(«[[101, 2023, 2003, 5754, 102]]», device='cuda:0')",
    f"{TGI}router/src/server.rs:275: Input: «My name is Ann.»\n«ERROR: is it due?»\n\n«Thanks»\n"
    f"{TGI}router/src/server.rs:406: Output: «Dear Ann»\n{TGI}router/src/server.rs:407: Success",
    '{"level":"DEBUG","message":"Input: «Say \\"Ann\\"»","target":"text_generation_router"}',
    '{"inputs":"«Ann»","parameters":{"max_new_tokens":20}} [{"generated_text":"«Hi»"}]',
    'Input [Text 0]: "«<s> Say "Ann", please»"\nOutput [Text 0 Beam 0]: "«Ann.»\n«Or "Bob" too»"',
    "[TRT-LLM] [E] messages_dict: «[{'role': 'user', 'content': 'Ann'}]»",
    "[TRT-LLM] [E] request: messages=«[{'content': 'Ann', 'role': 'user'}]» model='m' n=1",
    "[TensorRT-LLM][DEBUG] [RANK 0] decoderSync: request ID 4 beam 0 tokens «(1, 2)» finished 0",
    'curl localhost/v2/models/ensemble/generate -d \'{"text_input": "«Ann»", "n": 1}\'',
    '{"model_name":"ensemble","text_output":"«Hi Ann»"}',
    '{"inputs":[{"name":"text_input","shape":[1],"datatype":"BYTES","data":«["Ann"]»}]}',
    '{"id":1,"activity":"TENSOR_QUEUE_INPUT","tensor":{"name":"text_input","data":"«Ann»"}}',
    'data: {"choices":[{"index":0,"delta":{"content":"«Ann»"}}]}',
    '{\n  "messages": «[»\n«    {"role": "user", "content": "Ann"}»\n«  ]»,\n  "n": 1\n}',
    f"{VLLM}Received request 8: prompt: '«Why this?»\n«ValueError: x»\n«Ann»', params: None",
    f"{VLLM}response_body={{streaming_complete: content='«Dear Ann»', chunks=3}}",
    f"{VLLM}Received request 9: prompt: '«Ann»', prompt token ids: «[5, 6]».",
    "CompletionOutput(index=0, token_ids=«(8, 9)») CompletionOutput(token_ids=array('l', «[8]»))",
    f'{TGI}router/src/server.rs:573: Token: Token «{{ id: 5, text: "Ann", special: false }}»',
    f"{VLLM}Received request 10: prompt: '«{' ' * 50}Ann»', params: None",
]
HARMLESS = [
    "    token_ids=(\n        output.token_ids if wanted else None\n    ),",
    f"{VLLM}Avg prompt throughput: 12.0 tokens/s, prompt_token_ids_len=12, prompt_logprobs=None",
    "ValueError: The decoder prompt (length 9000) is longer than the maximum model length",
    "    out = llm.generate(prompt=prompt, messages=[m for m in history], token_ids=ids[:4])",
    '    print("Prompt: ", prompt, f"Generated text: \'{text}\'")',
    '"input_map": {"text_input": "text_input", "prompt": "QUERY"}, "text_output": "_OUTPUT"',
    'input [ { name: "text_input" data_type: TYPE_STRING dims: [ 1 ] } ]',
    "expected input_ids: [1, 512], got [2, 512]; eos_token_ids=[1, 2] stop_token_ids=[2]",
    "limit_mm_per_prompt={'image': 2} output: 'No such file' text='usage' content='x'",
    "{'type': 'missing', 'loc': ('body', 'messages'), 'msg': 'Field required'}",
]
ENVELOPES = {
    "plain": str,
    "compose": lambda text: re.sub("(?m)^", "llm-1  | ", text),
    "CRI": lambda text: re.sub("(?m)^", "2025-03-01T09:00:00Z stderr F ", text),
    "Docker": lambda text: "\n".join(
        json.dumps({"log": line + "\n", "stream": "stderr"}) for line in text.split("\n")
    ),
    "CRLF": lambda text: text.replace("\n", "\r\n") + "\r",
}


def given(form):
    return re.sub("[«»]", "", form)


def masked(form):
    return re.sub("«.*?»", "[REDACTED]", form)


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_each_request_is_masked_exactly(envelope):
    wrap = ENVELOPES[envelope]
    results = {form: stored(wrap(given(form)) + "\n") for form in [*REQUESTS, *HARMLESS]}
    assert [kept for form, kept in results.items() if kept != wrap(masked(form)) + "\n"] == []


def test_masking_again_changes_nothing():
    log = "\n".join(map(masked, REQUESTS))
    assert (stored(log), run(log).input.redactions) == (log, 0)


def in_parts(line, record):
    parts = [line[at : at + 16_384] for at in range(0, len(line), 16_384)]
    return "".join(record(part, part is parts[-1]) + "\n" for part in parts)


@pytest.mark.parametrize("block", [9973, 1 << 20])
@pytest.mark.parametrize(
    "split",
    [
        lambda line: line + "\n",
        lambda line: in_parts(
            line, lambda part, last: f"2025-03-01T09:00:00Z stdout {'PF'[last]} {part}"
        ),
        lambda line: in_parts(
            line, lambda part, last: json.dumps({"log": part + "\n" * last, "stream": "stdout"})
        ),
        lambda line: in_parts(line, lambda part, last: f"Mar  1 09:00:00 gpu-1 vllm[7]: {part}"),
    ],
    ids=["whole", "CRI", "Docker", "journald"],
)
def test_a_prompt_longer_than_a_record_and_a_chunk(split, block):
    text = 'Ann said "no", é [\\n' * 9000
    lines = [
        f"{VLLM}Received request 1: prompt: '{text}', params: None, "
        f"prompt_token_ids: {[77777] * 20000}, lora_request: None.",
        f"{SGLANG}Receive OpenAI: obj={{'messages': [{{'content': '{text}'}}], 'seed': None}}",
        OOM.strip(),
    ]
    log = "".join(map(split, lines))
    kept = stored(log, block)
    assert not re.search("Ann|said|777", kept)
    assert kept.count("\n") == log.count("\n")
    assert "lora_request" in kept
    assert "seed" in kept
    assert run(log, block=block).findings[0].signature == "gpu-full"


@pytest.mark.parametrize("opening", ["prompt: 'Ann", "messages=[{'content': 'Ann", 'prompt: "Ann'])
@pytest.mark.parametrize("source", ["step(a['b'], c)", "f(a='b', c={'d': 'e'})", 'f(a="b", c=1)'])
def test_a_prompt_that_is_cut_off_does_not_hide_the_failure_below(opening, source):
    failure = traceback("KeyError: 'gate'", source=source)
    kept = stored(f"{VLLM}Received request 1: {opening}\n{failure}")
    assert "Ann" not in kept
    assert kept.endswith(failure)


@pytest.mark.parametrize(
    "death",
    ["Killed", "tgi-1 exited with code 137", "slurmstepd: error: Detected 1 oom_kill event"],
)
def test_tgi_s_unquoted_prompt_is_masked_to_its_end_and_no_further(death):
    kept = stored(f"{TGI}router/src/server.rs:275: Input: " + "Ann\n" * 1500 + f"{death}\n")
    assert kept.endswith("Input: " + "[REDACTED]\n" * 1500 + f"{death}\n")


def test_a_prompt_that_is_cut_off_ends_with_its_record_in_a_one_line_export():
    records = [["1", f"{VLLM}prompt: 'Ann ..."], ["2", "KeyError: 'gate'"]]
    kept = json.loads(stored(json.dumps(records)))
    assert kept == [["1", f"{VLLM}prompt: '[REDACTED]"], records[1]]


def test_a_csv_export_doubles_its_quotes():
    row = '09:00,"prompt: ""{}"", params: None"\n'
    assert stored(row.format("it's Ann")) == row.format("[REDACTED]")


def test_a_setting_keeps_prompts_but_not_the_secrets_in_them(monkeypatch):
    monkeypatch.setenv("FIRSTFAULT_KEEP_PROMPTS", "true")
    log = "ValueError: refused prompt: 'Ann, password=hunter2'\n"
    kept = run(log, limits=Limits.from_environment()).findings[0].evidence.message
    assert kept == "ValueError: refused prompt: 'Ann, password=[REDACTED]'"
    assert cause_of(log).evidence.message == "ValueError: refused prompt: '[REDACTED]'"


def test_a_bad_setting_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("FIRSTFAULT_KEEP_PROMPTS", "maybe")
    with pytest.raises(InputError, match="FIRSTFAULT_KEEP_PROMPTS must be one of true, false"):
        Limits.from_environment()


def test_each_masked_value_is_counted_once():
    assert run(given(REQUESTS[0]) + "\n" + SHUT).input.redactions == 2
