"""What the scripts that measure accuracy and speed are made of."""
