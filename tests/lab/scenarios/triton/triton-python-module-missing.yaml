setup: sed -i '1i import yaml' models/score/1/model.py
packages: [pyyaml]
check_shows: No module named 'yaml'
---
name: not-in-the-catalog
setup: sed -i '1i import dateutil' models/score/1/model.py
packages: [python-dateutil]
check_shows: No module named 'dateutil'
unknowable:
  package: {value: python-dateutil, why: A module's name does not say which package holds it.}
