# The usual soft limit, and a model that maps more shards than that.
env: {BASH_ENV: profile}
files:
  profile: ulimit -Sn 1024; unset BASH_ENV
  shards.py: |
    import glob, numpy
    SHARDS = [numpy.memmap(path, mode="r") for path in glob.glob("shards/*")]
setup: |
  mkdir shards && truncate -s 8 shards/{1..1100}
  sed -i '1r shards.py' models/score/1/model.py
check_shows: '1024'
