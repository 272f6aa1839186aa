quick: true
setup: mv models/score/1/model.py models/score/ && rmdir models/score/1
check_shows: model.py
