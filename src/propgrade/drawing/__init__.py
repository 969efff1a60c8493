"""Drawing the cases of an exercise, once, with the outputs of its model and mistakes."""
