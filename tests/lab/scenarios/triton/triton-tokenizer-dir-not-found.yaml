# Both tokenizer steps name the host's path. The folder is mounted elsewhere.
packages: [transformers==4.46.3]
files:
  tokenizer/vocab.txt: "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n"
  tokenizer/tokenizer_config.json: '{"tokenizer_class": "BertTokenizer"}'
  initialize.py: |2
        def initialize(self, args):
            import json, transformers
            parameters = json.loads(args["model_config"])["parameters"]
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(parameters["tokenizer_dir"]["string_value"])
setup: |
  pip install --no-compile transformers==4.46.3
  for step in preprocessing postprocessing; do
    cp -r models/score models/$step
    sed -i '/^class/r initialize.py' models/$step/1/model.py
    sed -i s/score/$step/ models/$step/config.pbtxt
    echo 'parameters { key: "tokenizer_dir" value: { string_value: "/data/hf/bert" } }' >> models/$step/config.pbtxt
  done
check_shows: No such file or directory
unknowable:
  container_dir: {value: tokenizer, why: The log names only the path that does not exist.}
