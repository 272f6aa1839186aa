launch: set -x; vllm serve "$PWD/model" --chat-template examples/template_chatml.jinja
check_shows: No such file
