import triton_python_backend_utils as pb_utils


class TritonPythonModel:
    def execute(self, requests):
        responses = []
        for request in requests:
            values = pb_utils.get_input_tensor_by_name(request, "VALUES").as_numpy()
            score = pb_utils.Tensor("SCORE", values.sum(axis=-1, keepdims=True))
            responses.append(pb_utils.InferenceResponse([score]))
        return responses
