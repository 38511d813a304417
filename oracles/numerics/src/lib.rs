//! Small float formats, matrix layouts and matrix products.
//!
//! Internal to wavecheck: this API may change in any release.
