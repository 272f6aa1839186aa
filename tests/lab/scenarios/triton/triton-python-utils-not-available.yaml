setup: |
  sed -i 's/requests):/requests: list[pb_utils.InferenceRequest]):/' models/score/1/model.py
check_shows: pb_utils.InferenceRequest
