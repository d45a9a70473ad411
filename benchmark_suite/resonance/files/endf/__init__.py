"""ENDF-6 files, as ENDF-102 lays them out. Capital names are that manual's."""
