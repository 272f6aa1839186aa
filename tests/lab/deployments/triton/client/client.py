import numpy as np
import tritonclient.http as triton

client = triton.InferenceServerClient("localhost:8000")
values = triton.InferInput("VALUES", [1, 2], "FP32")
values.set_data_from_numpy(np.array([[1.5, 2.0]], dtype=np.float32))
print("score:", client.infer("score", [values]).as_numpy("SCORE").item())
