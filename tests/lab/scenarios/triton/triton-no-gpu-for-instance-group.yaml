setup: sed -i s/KIND_CPU/KIND_GPU/ models/score/config.pbtxt
env: {CUDA_VISIBLE_DEVICES: ""}
sends: [server.log, models/score/config.pbtxt]
check_shows: Unable to allocate pinned system memory
