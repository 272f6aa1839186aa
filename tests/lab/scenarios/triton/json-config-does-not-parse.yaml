packages: [transformers==4.46.3, json5]
files:
  gpt2/config.json: |
    {
      "model_type": "gpt2",
      "n_positions": 2048,
      "use_cache": true,
    }
setup: |
  pip install --no-compile transformers==4.46.3
  sed -i "1i from transformers import AutoConfig\nCONFIG = AutoConfig.from_pretrained('$PWD/gpt2')" models/score/1/model.py
check_shows: line 5 column 1
