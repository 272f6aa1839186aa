setup: |
  sed -i '1i import json' models/score/1/model.py
  cat >> models/score/1/model.py <<'EOF'

      def initialize(self, args):
          parameters = json.loads(args["model_config"])["parameters"]
          self.threshold = float(parameters["threshold"]["string_value"])
  EOF
check_shows: 'parameters["threshold"]'
unknowable:
  new_value: {value: "0.5", why: Only the model's author knows the parameter's value.}
