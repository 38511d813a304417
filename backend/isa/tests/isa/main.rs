//! Tests of the opcode table, the parser and the printer.

mod assembler;
mod modules;
mod occupancy;
mod probes;
mod syntax;
mod table;
