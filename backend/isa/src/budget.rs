//! Register ceilings that follow from function attributes.
