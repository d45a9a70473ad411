"""The atlas: every excitation function of a folder, as one table and a site."""
