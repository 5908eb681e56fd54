"""What several claims share: the slides' objects as terms, generated cases, and independent oracles."""
