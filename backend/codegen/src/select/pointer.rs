//! Element addresses, and casts between address spaces.

use wavecheck_ir::{self as ir, AddrSpace, IntPredicate, Type, TypeId};
use wavecheck_isa::{self as isa, Features, Salu};

use super::Selector;
use super::value::{Value, whole};
use crate::build::{Address, Bool, Builder, Int, Sign, WordOp, ZERO, sources};
use crate::error::{Error, Result};
use crate::mir::Dword;

/// The null pointer of LDS and of private memory, in a cast.
const NARROW_NULL: Dword = Dword::Const(u32::MAX);
/// On CDNA5, where the lane's number is in the high dword of a flat address of private memory.
const LANE_SHIFT: u32 = 20;
/// And how many low bits of that dword vary within private memory.
const PRIVATE_WINDOW_BITS: u32 = 26;

impl Selector<'_> {
    /// A `getelementptr`, or one element of one that gives a vector.
    pub(super) fn element_address(
        &mut self,
        source: TypeId,
        base: ir::Value,
        indices: &[ir::Value],
        element: usize,
    ) -> Result<Address> {
        let types = &self.module.types;
        let mut address = self.address(base, element)?;
        // Only the offset of a fat pointer moves, which is its lowest dword.
        let is_fat =
            types.addr_space(types.scalar(self.type_of(base))) == Some(AddrSpace::BUFFER_FAT_POINTER);
        let fat = is_fat.then(|| address.base.clone());
        fat.iter().for_each(|fat| address.base = Int::word(fat.low()));
        let bits = address.base.bits;
        if bits > 64 {
            return Err(Error::unsupported("`getelementptr` on a buffer resource"));
        }
        let mut outer = None;
        for &index in indices {
            let index = self.elements(index)?.int(&mut self.b, element);
            let number = index.as_constant().unwrap_or(0) as u64;
            let inner = outer.map_or(source, |outer| types.member(outer, number).unwrap_or(TypeId::VOID));
            let bytes = match outer.filter(|&outer| matches!(types[outer], Type::Struct(_))) {
                Some(outer) => Int::constant(types.field_offsets(outer)[number as usize].into(), bits),
                None => {
                    let index = self.b.resize(&index, Sign::Signed, bits);
                    self.b.mul(&index, &Int::constant(types.alloc_size(inner).into(), bits))
                }
            };
            address = self.b.displace(address, &bytes);
            outer = Some(inner);
        }
        if let Some(mut fat) = fat {
            fat.dwords[0] = self.b.pointer(&address).low();
            address = Address::new(fat);
        }
        Ok(address)
    }

    pub(super) fn element_pointers(
        &mut self,
        ty: TypeId,
        source: TypeId,
        base: ir::Value,
        indices: &[ir::Value],
    ) -> Result<Value> {
        let mut value = Value::new();
        for element in 0..self.shape(ty)?.len {
            let address = self.element_address(source, base, indices, element)?;
            value.extend(whole(&self.b.pointer(&address).dwords));
        }
        Ok(value)
    }

    pub(super) fn cast_address_space(&mut self, value: ir::Value, ty: TypeId) -> Result<Value> {
        let [from, to] =
            [self.type_of(value), ty].map(|ty| self.module.types.addr_space(ty).unwrap_or_default());
        let is_wide = |space| matches!(space, AddrSpace::FLAT | AddrSpace::GLOBAL | AddrSpace::CONSTANT);
        self.map(ty, &[value], |b, x| match (from, to) {
            (AddrSpace::LOCAL | AddrSpace::PRIVATE, AddrSpace::FLAT) => Ok(to_flat(b, x[0].low(), from)),
            (AddrSpace::FLAT, AddrSpace::LOCAL | AddrSpace::PRIVATE) => Ok(from_flat(b, &x[0], to)),
            (AddrSpace::BUFFER_RESOURCE, AddrSpace::BUFFER_FAT_POINTER) => {
                Ok(Int::new(&[&[ZERO], &x[0].dwords[..]].concat(), to.pointer_bits()))
            }
            _ if is_wide(from) && is_wide(to) => Ok(x[0].clone()),
            _ => Err(Error::unsupported(format!("a cast from address space {} to {}", from.0, to.0))),
        })
    }
}

/// Whether flat addresses of the space lead to one region that all lanes of the device share.
fn is_shared_scratch(b: &Builder, space: AddrSpace) -> bool {
    space == AddrSpace::PRIVATE && b.machine.has(Features::GLOBAL_SCRATCH)
}

/// The flat address at which LDS or private memory starts.
fn aperture(b: &mut Builder, space: AddrSpace) -> Int {
    let source = match space {
        _ if is_shared_scratch(b, space) => isa::Source::FlatScratchBaseLo,
        AddrSpace::PRIVATE => isa::Source::PrivateBase,
        _ => isa::Source::SharedBase,
    };
    Int::new(&b.alu(Salu::MovB64, sources![source]), 64)
}

fn to_flat(b: &mut Builder, pointer: Dword, space: AddrSpace) -> Int {
    let base = aperture(b, space);
    let flat = if is_shared_scratch(b, space) {
        let lane = b.lane_id();
        let lane = b.word_by(WordOp::Shl, lane, LANE_SHIFT);
        b.add(&base, &Int::new(&[pointer, lane], 64))
    } else {
        Int::new(&[pointer, base.dwords[1]], 64)
    };
    if b.width(pointer) < 32 {
        return flat;
    }
    let is_null = b.compare_words(IntPredicate::Eq, pointer, NARROW_NULL);
    b.select_int(is_null, &flat.like(0), &flat)
}

fn from_flat(b: &mut Builder, pointer: &Int, space: AddrSpace) -> Int {
    let base = if is_shared_scratch(b, space) { aperture(b, space).low() } else { ZERO };
    let narrow = b.word(WordOp::Sub, pointer.low(), base);
    let is_null = b.compare(IntPredicate::Eq, pointer, &pointer.like(0));
    Int::word(b.select_word(is_null, NARROW_NULL, narrow))
}

/// Whether a flat pointer leads into LDS, or into private memory.
pub fn points_into(b: &mut Builder, pointer: &Int, space: AddrSpace) -> Bool {
    let varying = if is_shared_scratch(b, space) { PRIVATE_WINDOW_BITS } else { 0 };
    let base = aperture(b, space);
    let difference = b.word(WordOp::Xor, Int::new(&pointer.dwords, 64).dwords[1], base.dwords[1]);
    b.compare_words(IntPredicate::Ult, difference, Dword::Const(1 << varying))
}
