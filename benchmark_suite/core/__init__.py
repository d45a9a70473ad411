"""What cases, studies, metrics, domains and results are. Imports nothing else of ours."""
