setup: |
  cat >> models/score/1/model.py <<'EOF'

      @staticmethod
      def auto_complete_config(config):
          config.set_max_batch_size(2)
          return config
  EOF
sends: [server.log, models/score/config.pbtxt]
check_shows: set_max_batch_size(2)
