"""Cases, drawn once and stored beside their exercise."""
