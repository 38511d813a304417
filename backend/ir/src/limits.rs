//! The largest input that [`parse`](crate::parse) accepts.

/// The size of the text.
pub const TEXT_BYTES: usize = 32 << 20;
/// How deeply types, constants and metadata nest.
pub const NESTING: u32 = 64;
/// The elements of a vector.
pub const VECTOR_LEN: u32 = 4096;
/// The width of an integer.
pub const INT_BITS: u32 = 16_384;
/// The elements of all vector constants and shuffle masks together, with splats spelled out.
pub const VECTOR_ELEMENTS: u64 = 32 << 20;
