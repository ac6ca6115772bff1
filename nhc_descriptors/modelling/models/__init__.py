"""The models themselves and their steps. They know arrays, not tables."""
