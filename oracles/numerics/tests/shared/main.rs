//! Holds the matrix catalogue, layouts and arithmetic to the reference tables beside the checkout.

mod catalogue;
mod layouts;
mod products;
mod table;
