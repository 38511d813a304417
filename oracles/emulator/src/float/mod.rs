//! Float arithmetic, comparisons and conversions.
