packages: [numpy==2.0.2, numpy<2, cftime==1.6.2]
setup: |
  pip install --no-compile cftime==1.6.2 numpy==2.0.2
  sed -i '1i import cftime' models/score/1/model.py
check_shows: 'Version: 2.0.2'
