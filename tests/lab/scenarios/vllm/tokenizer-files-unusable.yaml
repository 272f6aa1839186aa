# Llama 3 names this class, which has nothing but tokenizer.json to read.
setup: |
  sed -i s/GPT2Tokenizer/PreTrainedTokenizerFast/ model/tokenizer_config.json
  cp -r model base && rm model/tokenizer.json
check_shows: tokenizer_config.json
unknowable:
  base_model: {value: base, why: The log does not say which model was fine-tuned.}
