//! The machine IR: instructions on virtual registers.
