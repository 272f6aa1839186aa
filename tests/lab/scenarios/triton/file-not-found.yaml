# It worked in a test that ran from the model's own folder.
name: relative-path
files:
  models/score/1/labels.txt: spam
setup: sed -i '1i LABELS = open("labels.txt").read()' models/score/1/model.py
check_shows: labels.txt
