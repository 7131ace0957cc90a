"""The reader: an entailment model, fine-tuned to tell how two short texts relate."""
