//! Puts another project's compiler under wavecheck's generators and oracles.
//! Run it with `cargo test --example own_compiler`.

#[cfg(test)]
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use wavecheck::{Compiler, Program};

#[cfg(test)]
proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn my_compiler_passes_every_oracle(bytes in vec(any::<u8>(), 0..200)) {
        let compiler = Compiler::from_fn(my_compiler).only_on(&["gfx90a", "gfx942"])?;
        wavecheck::check(&bytes, &compiler)?;
    }
}

/// Stands in for yours: LLVM IR text in, and AMDGPU assembly or a refusal out.
fn my_compiler(program: &Program) -> Result<String, String> {
    let module = wavecheck_ir::parse(&program.ir).map_err(|error| error.to_string())?;
    let target: wavecheck_isa::Target = program.mcpu.parse().map_err(|_| "an unknown target")?;
    let output = wavecheck_codegen::compile(&module, &wavecheck_codegen::Options::new(target.into()));
    output.map(|output| output.assembly).map_err(|error| error.to_string())
}

fn main() -> Result<(), wavecheck::Error> {
    println!(
        "{:?}",
        wavecheck::check(
            b"any bytes describe one kernel",
            &Compiler::from_fn(my_compiler).only_on(&["gfx942"])?
        )?
    );
    Ok(())
}
