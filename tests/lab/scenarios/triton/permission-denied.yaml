# A read-only root file system, and a model that keeps a cache under its home.
needs_namespaces: true
setup: |
  mount --bind ~ ~ && mount -o remount,bind,ro ~
  sed -i '1i import os\nos.makedirs(os.path.expanduser("~/.cache/score"), exist_ok=True)' models/score/1/model.py
check_shows: " ro,"
env: {TMPDIR: /dev/shm}
