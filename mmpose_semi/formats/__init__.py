"""Readers and writers of labels, boxes, images, video and predictions. Nothing here imports torch or mmpose."""
