//! The `arith` profile: operations on values in registers.

mod bounded;
mod float;
mod idioms;
mod integer;
mod lanes;
mod vector;
mod widths;

pub use bounded::Bounded;
pub use float::ROWS as FLOAT;
pub use idioms::ROWS as IDIOMS;
pub use integer::ROWS as INTEGER;
pub use lanes::ROWS as LANES;
pub use vector::ROWS as VECTOR;
pub use widths::ROWS as WIDTHS;
