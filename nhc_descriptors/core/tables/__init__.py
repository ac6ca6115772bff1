"""One reader for all tables that users bring, and one writer."""
