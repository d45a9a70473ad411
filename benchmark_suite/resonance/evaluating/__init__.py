"""One model of a whole range of energies, from the levels that windows propose: docs/methods/whole-range.md."""
