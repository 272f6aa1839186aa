setup: sed -i s/TritonPythonModel/ScoreModel/ models/score/1/model.py
check_shows: ScoreModel
