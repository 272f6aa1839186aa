# The model fetches a file from a mirror whose certificate the company signed itself.
packages: [requests]
env: {BASH_ENV: profile}
files:
  # The stub can import ssl only with the libpython that the module was built for.
  profile: export LD_LIBRARY_PATH=$(python3 -c 'import sysconfig; print(sysconfig.get_config_var("LIBDIR"))')
  mirror/labels.txt: spam
setup: |
  pip install --no-compile requests
  openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out company.crt \
    -subj /CN=Company -addext subjectAltName=IP:127.0.0.1
  sed -i '1i import requests\nLABELS = requests.get("https://127.0.0.1:8443/mirror/labels.txt").text' models/score/1/model.py
beside: openssl s_server -WWW -accept 127.0.0.1:8443 -cert company.crt -key key.pem
check_shows: Company
unknowable:
  file: {value: company.crt, why: Only the company's administrators can vouch for a root certificate.}
