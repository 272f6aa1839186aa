setup: sed -i 's/"score"/"score_v1"/' models/score/config.pbtxt
check_shows: 'name: "score_v1"'
