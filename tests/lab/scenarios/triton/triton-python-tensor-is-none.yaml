setup: sed -i 's/"VALUES"/"values"/' models/score/1/model.py
check_shows: '"values"'
unknowable:
  new_tensor: {value: VALUES, why: The log names no tensor.}
