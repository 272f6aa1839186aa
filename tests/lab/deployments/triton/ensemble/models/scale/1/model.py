import triton_python_backend_utils as pb_utils


class TritonPythonModel:
    def execute(self, requests):
        responses = []
        for request in requests:
            values = pb_utils.get_input_tensor_by_name(request, "VALUES").as_numpy()
            scaled = pb_utils.Tensor("SCALED", values * 2)
            responses.append(pb_utils.InferenceResponse([scaled]))
        return responses
