"""What the commands do. Python users call the same functions, as ``mmpose_semi.train`` and so on."""
