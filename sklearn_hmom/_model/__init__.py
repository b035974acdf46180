"""What is saved and what predicts. Nothing here fits."""
