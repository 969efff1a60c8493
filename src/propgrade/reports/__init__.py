"""Results as people read them: a student's feedback and a class's report, as text and as pages."""
