//! Copies of a tile between global memory and LDS (section 10.11 of the CDNA5 guide). They ignore EXEC.

use wavecheck_isa::Reg;
use wavecheck_numerics::tensor::{Descriptor, GROUP_DWORDS, Stretch};

use crate::memory::{Place, Write};
use crate::ops::operands::ScalarSource;
use crate::ops::{Decoded, Decoder, operation};
use crate::stop::Fault;
use crate::wave::Counter;

/// The most bytes that memory moves at once.
const STEP: u32 = 16;

impl Decoder<'_> {
    pub(super) fn tensor_copy(&self, is_load: bool) -> Decoded {
        let mut sources = Vec::new();
        for (index, dwords) in GROUP_DWORDS.into_iter().enumerate() {
            let group = self.scalar_register(index, dwords as u8)?;
            // A group that is left out reads as zeros.
            sources
                .extend((0..dwords as u8).map(|at| if group == Reg::NULL { group } else { group.part(at) }));
        }
        operation(move |wave, memory| {
            let mut dwords = [0; 20];
            for (index, &source) in sources.iter().enumerate() {
                dwords[index] = ScalarSource::Register(source).read_defined(wave)?;
                if Descriptor::is_null(dwords[0]) {
                    break;
                }
            }
            let stretches = Descriptor(dwords).stretches(is_load).map_err(Fault::unsupported)?;
            for &Stretch { lds, global, bytes } in &stretches {
                for at in (0..bytes).step_by(STEP as usize) {
                    let (lds, size) = (Place::Lds(lds.wrapping_add(at)), STEP.min(bytes - at));
                    let (from, to, how) =
                        match global.map(|start| Place::Global(start.wrapping_add(at.into()))) {
                            global if is_load => (global.unwrap_or(Place::Nowhere), lds, Write::Async),
                            Some(global) => (lds, global, Write::Plain),
                            None => break,
                        };
                    let data = memory.load(wave, 0, from, size)?;
                    memory.store(wave, 0, to, size, data, how)?;
                }
            }
            wave.issue(Counter::Tensor.into());
            if is_load {
                let written = stretches.iter().map(|it| it.lds..it.lds.saturating_add(it.bytes));
                wave.start_lds_load(written.collect(), Counter::Tensor, memory.line);
            }
            Ok(())
        })
    }
}
