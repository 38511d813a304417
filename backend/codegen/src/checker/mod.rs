//! The symbolic check of an allocation.
