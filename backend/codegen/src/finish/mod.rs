//! The passes on physical instructions, and emission.
