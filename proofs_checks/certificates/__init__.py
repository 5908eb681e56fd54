"""The stored certificates, one file a claim. `python -m proofs_checks.certificates` finds them."""
