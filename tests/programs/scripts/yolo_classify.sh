#!/bin/sh
# Trains a classifier with Ultralytics' own command, so all of the code is in site-packages.
exec yolo classify train model=yolo11n-cls.yaml data="$PWD/data/photos" project="$PWD" name=run \
    epochs=4 imgsz=128 batch=32 workers=0 amp=False plots=False
