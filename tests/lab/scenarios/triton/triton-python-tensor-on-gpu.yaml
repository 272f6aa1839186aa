setup: |
  sed -i 's/Tensor("SCORE", .*/Tensor.from_dlpack("SCORE", values.cumsum(axis=-1).repeat(2, axis=0).T)/' models/score/1/model.py
no_fix: The array has to be made contiguous in the model's own code.
