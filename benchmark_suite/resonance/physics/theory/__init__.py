"""From levels to cross sections: the formalisms, their poles, and Doppler broadening."""
