name: typographic-quotes
setup: sed -i 's/"python"/“python”/' models/score/config.pbtxt
check_shows: python
---
name: missing-comma
setup: |
  sed -i '/"VALUES"/a\  { name: "BIAS", data_type: TYPE_FP32, dims: [ 1 ], optional: true }' models/score/config.pbtxt
check_shows: BIAS
---
name: trailing-comma
setup: sed -i '/"VALUES"/s/$/,/' models/score/config.pbtxt
check_shows: '},'
---
name: set-twice
setup: |
  echo 'max_batch_size: 8' >> models/score/config.pbtxt
check_shows: 'max_batch_size: 8'
---
name: quoted-enum
setup: sed -i -E 's/(TYPE_FP32|KIND_CPU)/"\1"/' models/score/config.pbtxt
check_shows: '"TYPE_FP32"'
---
name: byte-order-mark
setup: sed -i '1s/^/\xef\xbb\xbf/' models/score/config.pbtxt
check_shows: M-oM-;M-?name
