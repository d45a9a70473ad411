"""Reference fitters of neutron resonances."""
