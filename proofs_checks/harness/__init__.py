"""What runs the checks, and turns their outcomes into verdicts."""
