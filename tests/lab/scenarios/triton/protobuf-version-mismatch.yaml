name: old-generated-code
packages: [sentencepiece==0.1.99, protobuf==5.27.2, protobuf==3.20.3]
setup: |
  pip install --no-compile sentencepiece==0.1.99 protobuf==5.27.2
  sed -i '1i from sentencepiece import sentencepiece_model_pb2' models/score/1/model.py
check_shows: 'Version: 5.27.2'
---
name: new-generated-code
packages: [grpcio-health-checking==1.71.0, protobuf==5.27.2, protobuf==3.20.3]
setup: |
  pip install --no-compile --no-deps grpcio-health-checking==1.71.0 protobuf==5.27.2
  sed -i '1i from grpc_health.v1 import health_pb2' models/score/1/model.py
check_shows: 'Version: 5.27.2'
