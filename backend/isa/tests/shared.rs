//! Parses the reference kernels, and checks the result against the assembler.

#[path = "isa/assembler.rs"]
mod assembler;

use wavecheck_isa::parse;
use wavecheck_testkit::{has_tools, shared};

#[test]
fn reference_kernels_parse_and_print_to_the_same_code() {
    if !has_tools(&[assembler::TOOL]) {
        return;
    }
    for entry in std::fs::read_dir(shared("kernels")).unwrap() {
        let path = entry.unwrap().path().join("kernel.s");
        let text = std::fs::read_to_string(&path).unwrap();
        let module = parse(&text, None).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        assert!(module.exprs.iter().all(|expr| expr.value.is_some()), "{}", path.display());
        assert!(module.kernels[0].metadata.as_ref().is_some_and(|metadata| !metadata.args.is_empty()));
        assembler::assert_faithful(&text, &module);
    }
}
