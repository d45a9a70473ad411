"""Resolution functions: which true energies a measured point collects, and how much of each."""
