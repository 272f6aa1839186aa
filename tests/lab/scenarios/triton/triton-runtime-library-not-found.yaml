setup: |
  echo 'runtime: "python"' >> models/score/config.pbtxt
check_shows: 'runtime: "python"'
