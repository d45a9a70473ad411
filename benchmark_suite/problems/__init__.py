"""Any fitting problem, from a function that returns data and truth: a third domain, and a thin one."""
