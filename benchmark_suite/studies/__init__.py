"""The built-in gates, written as users write their own."""
