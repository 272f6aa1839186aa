files:
  model/configuration_house.py: |
    from transformers import LlamaConfig


    class HouseConfig(LlamaConfig):
        model_type = "house"
setup: >-
  jq '.model_type = "house" | .auto_map = {AutoConfig: "configuration_house.HouseConfig"}'
  model/config.json > config.json && mv config.json model/
check_shows: configuration_house.HouseConfig
