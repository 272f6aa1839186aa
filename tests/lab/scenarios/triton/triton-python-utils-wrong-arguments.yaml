setup: sed -i 's/keepdims=True)/keepdims=True).tolist()/' models/score/1/model.py
no_fix: The value has to be converted in the model's own code.
