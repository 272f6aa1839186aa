# A tokenizer that ships its own class, and steps that load it as the early templates do.
packages: [transformers==4.28.1]
files:
  tokenizer/vocab.txt: "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n"
  tokenizer/tokenizer_config.json: '{"tokenizer_class": "AcmeTokenizer", "auto_map": {"AutoTokenizer": ["tokenization_acme.AcmeTokenizer", null]}}'
  tokenizer/tokenization_acme.py: |
    from transformers import BertTokenizer

    class AcmeTokenizer(BertTokenizer):
        pass
  initialize.py: |2
        def initialize(self, args):
            from transformers import AutoTokenizer
            self.tokenizer = AutoTokenizer.from_pretrained("tokenizer", padding_side="left")
setup: |
  pip install --no-compile transformers==4.28.1
  for step in preprocessing postprocessing; do
    cp -r models/score models/$step
    sed -i '/^class/r initialize.py' models/$step/1/model.py
    sed -i s/score/$step/ models/$step/config.pbtxt
  done
check_shows: padding_side="left")
