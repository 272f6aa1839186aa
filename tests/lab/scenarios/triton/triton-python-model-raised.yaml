setup: sed -i 's/axis=-1/axis=0)[0, 1].sum(axis=-1/' models/score/1/model.py
no_fix: Only the model's author knows what the line was meant to do.
