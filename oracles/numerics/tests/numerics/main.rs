//! Tests of the formats and products that need no reference tables.

mod formats;
mod layouts;
mod products;
