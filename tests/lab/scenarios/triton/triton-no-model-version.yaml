quick: true
setup: mv models/score/1/model.py models/score/ && rmdir models/score/1
check_shows: model.py
---
name: stray-folder
setup: mkdir models/.ipynb_checkpoints && touch models/.ipynb_checkpoints/notes.ipynb
check_shows: notes.ipynb
---
name: pinned-version
setup: |
  echo 'version_policy { specific { versions: [ 3 ] } }' >> models/score/config.pbtxt
sends: [server.log, models/score/config.pbtxt]
check_shows: config.pbtxt
---
name: folder-named-v1
setup: mv models/score/1 models/score/v1
check_shows: v1
