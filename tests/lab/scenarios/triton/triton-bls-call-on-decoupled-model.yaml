add: [streaming]
setup: |
  sed -i -e '1i import numpy as np' -e '/responses = \[\]/a\        text = pb_utils.Tensor("text_input", np.array([b"a b"], dtype=object))\n        pb_utils.InferenceRequest(model_name="words", inputs=[text], requested_output_names=["text_output"]).exec().output_tensors()' models/score/1/model.py
  sed -i 's/pb_utils.InferenceRequest\(.*\)\.output_tensors()/reply = pb_utils.InferenceRequest\1\n        if reply.has_error():\n            raise pb_utils.TritonModelException(reply.error().message())/' models/score/1/model.py
no_fix: The calling model's code must decide what to do with several responses.
