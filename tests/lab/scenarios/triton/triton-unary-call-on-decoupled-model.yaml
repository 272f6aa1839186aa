files:
  models/score/1/model.py: |
    import triton_python_backend_utils as pb_utils

    class TritonPythonModel:
        def execute(self, requests):
            for request in requests:
                values = pb_utils.get_input_tensor_by_name(request, "VALUES").as_numpy()
                score = pb_utils.Tensor("SCORE", values.sum(axis=-1, keepdims=True))
                last = pb_utils.TRITONSERVER_RESPONSE_COMPLETE_FINAL
                request.get_response_sender().send(pb_utils.InferenceResponse([score]), last)
setup: |
  echo 'model_transaction_policy { decoupled: true }' >> models/score/config.pbtxt
answer: '"SCORE":3.5'
check_shows: '"decoupled":true'
unknowable:
  request_file: {value: request.json, why: The server never sees the client's files.}
  model_name: {value: score, why: The answer names no model and Triton does not log requests.}
