"""The verification suite: one file a claim. Run it with ``pytest proofs_checks`` or ``svml verify``."""
