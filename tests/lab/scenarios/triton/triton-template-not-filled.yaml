# Two models of a copied template were never filled in.
add: [ensemble]
setup: |
  sed -i -e 's/max_batch_size: 4/max_batch_size: ${triton_max_batch_size}/' \
    -e 's/{ kind/{ count: ${preprocessing_instance_count}, kind/' models/{score,scale}/config.pbtxt
check_shows: ${triton_max_batch_size}
unknowable:
  max_batch_size: {value: 4, why: No model loaded so the log has no batch size.}
