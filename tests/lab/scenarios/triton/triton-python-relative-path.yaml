files:
  models/score/1/labels.txt: low high
setup: |
  cat >> models/score/1/model.py <<'EOF'

      def initialize(self, args):
          with open("labels.txt") as file:
              self.labels = file.read().split()
  EOF
check_shows: score/1/labels.txt
