//! Faults that can be planted for testing.
