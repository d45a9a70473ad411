"""A SAMMY case as it is: its input (.inp), parameter (.par) and data (.dat) files."""
