# The model names its cache after the user, as PyTorch does before 2.13.
needs_namespaces: true
setup: sed -i '1i import getpass\nCACHE = f"/tmp/cache_{getpass.getuser()}"' models/score/1/model.py
launch: unshare --map-user=1000660000 tritonserver --model-repository="$PWD/models"
check_shows: "The id has no name\nUSER is not set"
