//! The catalogue of matrix instructions.
