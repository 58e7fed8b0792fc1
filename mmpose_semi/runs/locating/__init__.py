"""Training the model's own locator, and framing the labels as it frames."""
