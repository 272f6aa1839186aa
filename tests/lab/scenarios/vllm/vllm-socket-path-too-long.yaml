env: {TMPDIR: /dev/shm/scratch/projects/language-models/users/researcher/jobs/1234567/step-0/tmp}
setup: mkdir -p "$TMPDIR"
needs_namespaces: true
check_shows: /dev/shm/scratch
