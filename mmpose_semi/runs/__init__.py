"""What ``train`` does: from options to a work folder, its stages, and its report."""
