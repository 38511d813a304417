//! The rules that compiled code can break.
