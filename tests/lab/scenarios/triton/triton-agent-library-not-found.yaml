setup: |
  echo 'model_repository_agents { agents [ { name: "checksum" } ] }' >> models/score/config.pbtxt
no_fix: This build of Triton comes with no agent.
