# The client pins an old openai, and gets a newer httpx.
packages: [openai==1.40.0, httpx==0.28.1, httpx==0.27.2]
files:
  ask.py: |
    import json, os, openai
    client = openai.OpenAI(base_url=f"http://localhost:{os.environ['PORT']}/v1", api_key="none")
    messages = json.load(open("request.json"))["messages"]
    [model] = client.models.list().data
    print(client.chat.completions.create(model=model.id, messages=messages, max_tokens=4).to_json())
setup: |
  pip install --no-compile httpx==0.28.1
  pip install --no-compile --no-deps --target client openai==1.40.0 distro
request: PYTHONPATH=client python3 ask.py
check_shows: httpx==0.28.1
