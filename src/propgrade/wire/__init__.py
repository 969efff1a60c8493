"""What crosses between the judge and a worker: plain data, and nothing that runs."""
