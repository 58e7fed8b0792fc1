"""From a model's stream of frames to files: one, or one a video with a page that sums them up."""
