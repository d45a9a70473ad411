"""Reference fitters, each written against the public interface alone."""
