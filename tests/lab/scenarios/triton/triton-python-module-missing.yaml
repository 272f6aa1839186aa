setup: sed -i '1i import yaml' models/score/1/model.py
packages: [pyyaml]
check_shows: No module named 'yaml'
