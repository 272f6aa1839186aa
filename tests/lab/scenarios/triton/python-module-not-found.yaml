packages: [transformers==4.46.3, sentencepiece]
files:
  train.py: |
    import sentencepiece, this
    lines = open(this.__file__).read().splitlines()
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(lines), model_prefix="spiece", vocab_size=80)
setup: |
  pip install --no-compile transformers==4.46.3 sentencepiece
  python3 train.py && pip uninstall -y sentencepiece
  sed -i "1i from transformers import T5Tokenizer\nTOKENIZER = T5Tokenizer('$PWD/spiece.model')" models/score/1/model.py
check_shows: not found
