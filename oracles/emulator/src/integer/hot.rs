//! The dword operations that make up most of the code that compilers emit.
//!
//! Besides an [`Alu`], each has SIMD code that works on whole registers and is inlined into the loop
//! that runs a wave. Both come from the one expression below.

use wavecheck_isa::VInt;

use super::{shift_left, shift_right, shift_right_signed};
use crate::alu::{Alu, Ty};
use crate::vreg::{LANES, Vreg};
use crate::word::Word;

/// How many lanes a scalar source is copied to. They serve for all the others too.
pub(crate) const CHUNK: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct HotSource {
    pub slot: u16,
    /// Applied to the number of each chunk of lanes.
    chunk_mask: u8,
}

impl HotSource {
    pub fn vector(slot: u16) -> Self {
        Self { slot, chunk_mask: u8::MAX }
    }

    /// A register of which only the first [`CHUNK`] lanes are read.
    pub fn broadcast(slot: u16) -> Self {
        Self { slot, chunk_mask: 0 }
    }
}

macro_rules! hot {
    ($($name:ident $(| $alias:ident)*: |$($source:ident),+| $result:expr;)*) => {
        #[derive(Clone, Copy, Debug)]
        pub(crate) enum Hot {
            $($name,)*
        }

        impl Hot {
            pub fn of(opcode: VInt) -> Option<Self> {
                match opcode {
                    $(VInt::$name $(| VInt::$alias)* => Some(Self::$name),)*
                    _ => None,
                }
            }

            pub fn alu(self) -> Alu {
                match self {
                    $(Self::$name => Alu::exact(Ty::U32, [$(hot!(@dword $source)),+], |[$($source),+]| $result),)*
                }
            }

            /// Writes the result to every lane, as if all were defined. Sources beyond its own are ignored.
            #[inline(always)]
            pub fn apply(self, vectors: &mut [Vreg], destination: usize, sources: [HotSource; 3]) {
                match self {
                    $(Self::$name => lanewise(vectors, destination, sources, #[inline(always)] |sources| {
                        let [$($source,)+ ..] = sources;
                        $result
                    }),)*
                }
            }
        }
    };
    (@dword $source:ident) => { Ty::U32 };
}

hot! {
    MovB32 | AccvgprRead | AccvgprWrite | AccvgprMov: |a| a;
    NotB32: |a| !a;
    AndB32: |a, b| a & b;
    OrB32: |a, b| a | b;
    XorB32: |a, b| a ^ b;
    Or3B32: |a, b, c| a | b | c;
    Xor3B32: |a, b, c| a ^ b ^ c;
    AndOrB32: |a, b, c| a & b | c;
    BfiB32: |a, b, c| a.blend(b, c);
    LshlrevB32: |count, a| shift_left(a, count, 32);
    LshrrevB32: |count, a| shift_right(a, count, 32);
    AshrrevI32: |count, a| shift_right_signed(a.signed(32), count, 32);
    LshlOrB32: |a, count, c| shift_left(a, count, 32) | c;
    LshlAddU32: |a, count, c| shift_left(a, count, 32) + c;
    AddLshlU32: |a, b, count| shift_left(a + b, count, 32);
    AddU32: |a, b| a + b;
    SubU32: |a, b| a - b;
    Add3U32: |a, b, c| a + b + c;
    XadU32: |a, b, c| (a ^ b) + c;
    MulLoU32: |a, b| a * b;
}

/// The store is in here so that it follows each operation's own code, with the result still in SIMD registers.
#[inline(always)]
fn lanewise(
    vectors: &mut [Vreg],
    destination: usize,
    sources: [HotSource; 3],
    function: impl Fn([Word; 3]) -> Word,
) {
    let mut result = [[0; CHUNK]; LANES / CHUNK];
    for (index, result) in result.iter_mut().enumerate() {
        let chunk = |source: HotSource| {
            let chunks = vectors[usize::from(source.slot)].bits.as_chunks::<CHUNK>().0;
            &chunks[index & usize::from(source.chunk_mask)]
        };
        let (a, b, c) = (chunk(sources[0]), chunk(sources[1]), chunk(sources[2]));
        for lane in 0..CHUNK {
            let word = |chunk: &[u32; CHUNK]| Word::known(chunk[lane].into());
            result[lane] = function([word(a), word(b), word(c)]).bits as u32;
        }
    }
    vectors[destination].bits.copy_from_slice(result.as_flattened());
}
