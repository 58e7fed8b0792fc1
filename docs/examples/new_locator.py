import cv2

from mmpose_semi.data import Box, Instance


def dark_blobs(frame):
    """Dark animals on a bright floor."""
    dark = cv2.inRange(frame.picture, (0, 0, 0), (80, 80, 80))
    _, _, blobs, _ = cv2.connectedComponentsWithStats(dark)
    return [Instance(box=Box(x, y, width, height)) for x, y, width, height, area in blobs[1:].tolist() if area > 100]
