# The parser needs this token of Llama 3.
setup: sed -i 's/<empty_output>/<|python_tag|>/g' model/tokenizer.json
launch: vllm serve "$PWD/model" --enable-auto-tool-choice --tool-call-parser llama3
check_shows: 0.32.0
