"""YOLO pose, as Ultralytics and Roboflow lay it out: a YAML file, and a text file for each image."""

from .reading import read_yolo, read_yolo_texts, text_files
from .writing import write_yolo

__all__ = ["read_yolo", "read_yolo_texts", "text_files", "write_yolo"]
