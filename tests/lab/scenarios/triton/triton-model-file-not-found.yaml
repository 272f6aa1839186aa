setup: mv models/score/1/model.py models/score/
hangs_after: 10
check_shows: score/model.py
---
name: other-name
setup: mv models/score/1/model.py models/score/1/score.py
hangs_after: 10
check_shows: 1/score.py
---
name: empty-new-version
setup: mkdir models/score/2
hangs_after: 10
check_shows: 1/model.py
