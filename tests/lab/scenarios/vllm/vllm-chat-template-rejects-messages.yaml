# A template with the rule of early Gemma's.
files:
  model/chat_template.jinja: |
    {% if messages[0].role == "system" %}{{ raise_exception("System role not supported") }}{% endif %}
    {% for message in messages %}
    <|im_start|>{{ message.role }} {{ message.content }}<|im_end|>
    {% endfor %}
  request.json: >-
    {"max_tokens": 4, "messages": [{"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Hello"}]}
check_shows: System role not supported
unknowable:
  request_file: {value: request.json, why: The server does not log a request's body.}
