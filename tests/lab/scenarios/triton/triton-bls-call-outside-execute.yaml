setup: |
  cat >> models/score/1/model.py <<'EOF'

      def initialize(self, args):
          pb_utils.InferenceRequest(model_name="scale", inputs=[], requested_output_names=[]).exec()
  EOF
add: [ensemble]
no_fix: The model's code must be rearranged.
