# A snapshot of the Hugging Face cache was copied without its blobs, so its links dangle.
files:
  cache/blobs/5f1c: spam
setup: |
  mkdir -p cache/snapshots/main && ln -s ../../blobs/5f1c cache/snapshots/main/labels.txt
  mkdir data && cp -r cache/snapshots/main data/score
  sed -i "1i LABELS = open('$PWD/data/score/labels.txt').read()" models/score/1/model.py
check_shows: labels.txt -> ../../blobs/5f1c
unknowable:
  source_dir: {value: cache/snapshots/main, why: The log does not say where the folder was copied from.}
