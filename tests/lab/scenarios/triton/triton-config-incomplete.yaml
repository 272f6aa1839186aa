setup: |
  sed -i 's/dims: \[ 1 \]/dims: [ ]/' models/score/config.pbtxt
  sed -i 's/, keepdims=True//' models/score/1/model.py
check_shows: "dims: [ ]"
---
name: zero
setup: |
  sed -i 's/dims: \[ 2 \]/dims: [ 0 ]/' models/score/config.pbtxt
check_shows: "dims: [ 0 ]"
