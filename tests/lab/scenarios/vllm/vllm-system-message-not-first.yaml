# A template with the rule of Qwen3.5's.
files:
  model/chat_template.jinja: |
    {% for message in messages %}
    {% if message.role == "system" and not loop.first %}
    {{ raise_exception("System message must be at the beginning.") }}
    {% endif %}
    <|im_start|>{{ message.role }} {{ message.content }}<|im_end|>
    {% endfor %}
  request.json: >-
    {"max_tokens": 4, "messages": [{"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Hello"}, {"role": "system", "content": "The user likes tea."}]}
check_shows: '"role": "system"'
unknowable:
  request_file: {value: request.json, why: The server does not log a request's body.}
