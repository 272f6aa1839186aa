# The model unpacks its weights into a temporary folder, which is on a small volume.
needs_namespaces: true
env: {TMPDIR: small}
files:
  unpack.py: |
    import os, shutil, tempfile
    with tempfile.TemporaryDirectory() as folder:
        shutil.unpack_archive(os.path.dirname(__file__) + "/weights.tgz", folder)
setup: |
  mkdir small large && mount -t tmpfs -o size=2m tmpfs small
  truncate -s 8M weights.bin && tar czf models/score/1/weights.tgz weights.bin
  sed -i '1r unpack.py' models/score/1/model.py
check_shows: 2.0M
unknowable:
  output_dir: {value: large/scratch, why: The log does not say which volume has room.}
