import json

import pytest

from tests.support.engine import TOKEN, run, stored
from troubleshoot.engine import redact_text

SECRET = "Zq8xV2mK5tR9wL4nB7cD"
# Put together here, so that no scanner takes this file for a leak.
TOKENS = [
    TOKEN,
    "nvapi-" + SECRET * 3 + "a_b-",
    "ghp_" + SECRET + SECRET[:16],
    "github_pat_" + SECRET * 2,
    "xoxb-" + "1234567890-1234567890123-" + SECRET,
    "fft_" + "0a1b2c3d" * 6,
    "AKIA" + "Q3X7Z2M5K8T4R9W6",
    "LS0tLS1" + f"CRUdJTiBSU0Eg{SECRET}+/==",
    "sk-proj-" + SECRET * 2,
    "eyJ" + f"{SECRET}.eyJ{SECRET}.{SECRET}",
]
SETTINGS = [
    "HF_TOKEN={}",
    "export NGC_API_KEY='{}'",
    'AWS_SECRET_ACCESS_KEY="{}"',
    "AWS_SESSION_TOKEN: {}",
    "docker run -e DB_PASSWORD={} image",
    "vllm serve m --api-key {} --port 80",
    "vllm serve m --api-key={}",
    "launch --hf-token '{}'",
    "['--api-key', '{}', '--port']",
    "Namespace(api_key='{}', port=80)",
    "non-default args: {{'api_key': ['{}'], 'port': 80}}",
    'Args {{ api_key: Some("{}"), port: 80 }}',
    '{{"password": "{}", "user": "ann"}}',
    '{{"apiKey":"{}"}}',
    '{{"name": "HF_TOKEN", "value": "{}"}}',
    "- name: VLLM_API_KEY\n  value: {}",
    "      HUGGING_FACE_HUB_TOKEN:   {}",
    "│ │             token = '{}'     │ │",
    "curl -H 'Authorization: Bearer {}' localhost",
    "authorization: Basic {}",
    "{{'Authorization': 'Token {}'}}",
    "X-API-Key: {}",
    "curl -u ann:{} localhost",
    "docker login -u ann -p {} registry.example",
    "postgres://ann:{}@db.example/x",
    "redis://:{}@cache.example",
    "https://{}@git.example/x.git",
    "https://bucket.example/x?X-Amz-Signature={}&X-Amz-Expires=60",
    "https://blob.example/x?sv=2024&sig={}",
    "https://hub.example/x?a=1&access_token={}",
    "https://hooks.slack.com/services/{}",
    "Args:\n  --api-key\n  {}\n  --port",
    '- "--api-key"\n  - "{}"\n',
    "vllm serve m --hf-token \\\n  {} --port 80",
    'api_key: Some(\n    "{}",\n),',
    "(b'x-api-key', b'{}')",
    "Authorization: Api-Key {}",
    "--http-restricted-api=model-repository:admin={} --exit-on-error=0",
    "echo {} | docker login registry.example --password-stdin",
    "aws configure set aws_secret_access_key {}",
    '{{"auths": {{"registry.example": {{"auth": "{}"}}}}}}',
    "| api_key      | {} |",
    "Incorrect API key provided: {}",
    "wandb login {}",
    "ngc config set apikey {}",
    "sshpass -p {} ssh gpu-1",
    "machine hub.example login ann password {}",
    "AccountName=a;AccountKey={};",
    "developer_token={}",
    *("HF_TOKEN_READ={}", "API_KEY_PROD: {}", "API_KEYS={}", "LITELLM_SALT_KEY={}"),
    *("- name: S3_SECRET_KEY\n  value: {}", "- name: DB_PASS\n  value: {}"),
    '"name": "VLLM_API_KEY",\n  "value": "{}"',
    "EnvVar{{Name:VLLM_API_KEY,Value:{},ValueFrom:nil,}}",
    "+ echo {}\n+ docker login registry.example --password-stdin",
    *("+ VLLM_API_KEY=$'{}'", "Step 4/9 : ENV VLLM_API_KEY {}"),
    'os.environ["AWS_SECRET_ACCESS_KEY"] = "{}"',
    *("SignedHeaders=host, Signature={}", "[(b'api-key', b'{}')]"),
    *('{{"Authorization":["Basic {}"]}}', "HEADERS=Authorization=Basic%20{}"),
    "super_token: {}",
]
SURVIVORS = [
    "TensorRT 10.0.1.6 and driver 535.104.05 at 192.0.2.1:8000",
    "eos_token_id=2, bos_token_id: 1, pad_token='<pad>', eos_token: \"</s>\"",
    "max_num_batched_tokens=8192 --max-num-batched-tokens 8192 tokenizer='org/model'",
    "#new-token: 2028, #cached-token: 1234567, token usage: 0.10",
    "api_key=None, hf_token=None, token=True, password: null, --api-key $KEY",
    "HF_TOKEN=${HF_TOKEN} token=token",
    "Unexpected key: model.layers.0.weight, cache_key=abc12345, ssl_keyfile='/etc/a.pem'",
    "Missing bearer token. Invalid token: expected a name",
    "scikit sk-learn-compatible-estimator-class hf_hub_download hf_overrides={}",
    "https://example.com/a@b and git@example.com:a/b.git",
    "--tokenizer-mode auto --max-input-tokens 1024 first_pass=True",
    "http://hub.example:8080/models/org@main",
    'inference_time="1.2s" time_per_token="48.210493ms"',
    "failed to get secret: context deadline exceeded",
    "Unable to locate credentials: NoCredentialProviders",
    "HF_TOKEN_PATH=/run/secrets/hub1/token-file SORT_KEY=name KEY_VALUE_HEADS=8",
    "usage: [--api-key API_KEY] sampled_token = input_ids.view(-1)",
    "-------Inter-Token Latency-------",
    "the token is invalid, and the password was expired",
    "usage: --api-key\n  If given, clients must send it",
    "KeyError: 'type' and num_key_value_heads=8",
]


def in_json(text):
    return json.dumps({"log": text + "\n"}).replace("&", "\\u0026")


@pytest.mark.parametrize("wrap", [str, in_json], ids=["plain", "json"])
@pytest.mark.parametrize("token", TOKENS)
def test_tokens(token, wrap):
    assert stored(wrap(f"using\n{token} now")) == wrap("using\n[REDACTED] now")


@pytest.mark.parametrize("wrap", [str, in_json], ids=["plain", "json"])
@pytest.mark.parametrize("setting", SETTINGS)
def test_settings(setting, wrap):
    assert stored(wrap(setting.format(SECRET))) == wrap(setting.format("[REDACTED]"))


@pytest.mark.parametrize("value", ["hunter2", "1234", "p@ss,w0rd!", "'two words'"])
def test_a_password_of_any_form(value):
    masked = redact_text(f"with password={value} next")
    assert masked.replace("'", "") == "with password=[REDACTED] next"


def test_letters_that_are_no_word_are_a_secret_even_in_a_sentence():
    assert redact_text("a client secret: GuBvyprQILjlQIZdtewJ") == "a client secret: [REDACTED]"


@pytest.mark.parametrize("text", SURVIVORS)
def test_what_is_no_secret_survives(text):
    assert stored(text) == text


@pytest.mark.parametrize("prefix", ["", "llm-1  | ", "2025-03-01T09:00:00Z stderr F "])
@pytest.mark.parametrize("ending", ["-----END RSA PRIVATE KEY-----", "and on"])
def test_a_private_key(prefix, ending):
    body = [SECRET * 3 + "a+/b"] * 3 + ["Zq8x=="] * ("END" in ending)
    lines = ["-----BEGIN RSA " + "PRIVATE KEY-----", *body, ending]
    masked = [lines[0], *["[REDACTED]"] * len(body), ending]
    text, expected = ("\n".join(prefix + line for line in each) for each in (lines, masked))
    assert stored(text) == expected
    assert "Zq8x" not in stored(json.dumps({"private_key": text, "more": text}))


SEAMS = {
    "colour": lambda a, b: f"{a}\x1b[0m\x1b[33m{b}",
    "escaped colour": lambda a, b: f"{a}#033[0m{b}",
    **{
        f"code {code!r}": lambda a, b, code=code: f"{a}{code}{b}"
        for code in (
            *("ESC[0m", "␛[1;31m", "\ufffd[0m", "^[[K", "\\e[0m", "\\033[0m", "\\x1b[0m"),
            *("\\u001b[0m", "[0m", "[1;31m", "\x1b(B", "\x1b]0;title\x07", "\x08", "\ufeff"),
        )
    },
    "colour in a table": lambda a, b: f"| m | 1 | {a}\x1b[0m |\n|   |   | \x1b[31m{b}    |",
    "cri": lambda a, b: f"2025-03-01T09:00:00Z stderr P {a}\n2025-03-01T09:00:00Z stderr F {b}",
    "docker": lambda a, b: "\n".join(
        json.dumps({"log": part, "stream": "stderr", "time": "t"}, separators=(",", ":"))
        for part in (a, b + "\n")
    ),
    "table": lambda a, b: f"| m | 1 | UNAVAILABLE: {a} |\n|   |   | {b}    |",
    "box": lambda a, b: f"│ │ {a} │ │\n│ │ {b}     │ │",
    "terminal": lambda a, b: f"{('x' * 80 + ' ' + a)[-80:]}\n{b}",
}


@pytest.mark.parametrize("seam", SEAMS)
@pytest.mark.parametrize(
    "text",
    [
        *(TOKEN, f"password={SECRET}", f"https://ann:{SECRET}@h", f"password={SECRET}:{SECRET}"),
        *(f"https://h/?sig={SECRET}", f"hooks.slack.com/services/{SECRET}", f"Bearer {SECRET}"),
    ],
)
def test_a_secret_split_at_any_place(seam, text):
    secret = SECRET if SECRET in text else TOKEN[3:]
    pieces = {secret[at : at + 4] for at in range(len(secret) - 3)}
    for cut in range(1, len(text)):
        log = SEAMS[seam](f"Error: {text[:cut]}", f"{text[cut:]} was refused") + "\n"
        kept = stored(log)
        assert not [piece for piece in pieces if piece in kept], (cut, kept)
        assert kept.count("\n") == log.count("\n")
        assert "was refused" in kept


@pytest.mark.parametrize("name", ["Authorization: Bearer", "--api-key", "password:", "api_key ="])
def test_a_box_that_wraps_between_a_name_and_its_value(name):
    box = f"│ run with {name}{' ' * 18}│\n│ {{}} now     │\n"
    assert stored(box.format(SECRET)) == box.format("[REDACTED]")


@pytest.mark.parametrize(
    "envelope",
    [
        "llm-1  | {}".format,
        "[pod/llm-0/server] 2025-03-01T09:00:00Z {}".format,
        "2025-03-01T09:00:00Z stderr F {}".format,
        "\x1b[36m(APIServer pid=1)\x1b[0m {}".format,
        lambda line: json.dumps({"log": line + "\n", "stream": "stderr"}, separators=(",", ":")),
    ],
)
@pytest.mark.parametrize(
    "text",
    [
        f'api_key: Some(\n    "{SECRET}",\n),',
        f"  --api-key\n  {SECRET}\n",
        f"as hf_aB3dE5gH7jK9mN\n{SECRET}",
    ],
)
def test_a_secret_that_goes_on_behind_the_next_lines_prefix(envelope, text):
    kept = stored("".join(envelope(line) + "\n" for line in text.split("\n")))
    assert SECRET not in kept
    assert kept.count("\n") == text.count("\n") + 1


@pytest.mark.parametrize("cut", range(1, len(TOKEN)))
def test_a_token_wrapped_at_any_width(cut):
    assert stored(f"as {TOKEN[:cut]}\n{TOKEN[cut:]} now") == "as [REDACTED]\n[REDACTED] now"


@pytest.mark.parametrize(
    "text", ["--api-key {0} {0} --port 8000", "'api_key': ['{0}', '{0}'], 'a'"]
)
def test_every_key_of_a_list(text):
    assert stored(text.format(SECRET)) == text.format("[REDACTED]")


def test_every_cookie_and_a_password_with_a_slash():
    assert stored(f"Cookie: a=b; session={SECRET}\n") == "Cookie: [REDACTED]\n"
    assert stored("https://ann:pa/ss@hub.example") == "https://ann:[REDACTED]@hub.example"


def test_a_whole_token_at_the_end_of_a_line_leaves_the_next_line_alone():
    assert stored(f"HF_TOKEN={TOKEN}\nValueError: x\n") == "HF_TOKEN=[REDACTED]\nValueError: x\n"


@pytest.mark.parametrize("filler", ["a line\n", "one line "])
@pytest.mark.parametrize("block", [9973, 1 << 16])
def test_no_chunk_border_hides_a_secret(filler, block):
    log = "".join(f"{filler * (n % 41)}{TOKEN} " for n in range(900))
    assert stored(log, block) == log.replace(TOKEN, "[REDACTED]")
    assert run(log, block=block).input.redactions == 900


def test_a_diagnosis_holds_no_secret_and_counts_each_once():
    diagnosis = run(f"vllm serve m --hf-token {TOKEN}\nValueError: token {TOKEN} is stale\n")
    assert TOKEN[3:] not in diagnosis.model_dump_json()
    assert diagnosis.input.redactions == 2


def test_redacting_twice_changes_nothing():
    once = stored("\n".join(setting.format(SECRET) for setting in SETTINGS))
    assert (stored(once), run(once).input.redactions) == (once, 0)
