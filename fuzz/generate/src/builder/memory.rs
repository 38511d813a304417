//! Addresses, loads, stores and atomics.

use wavecheck_ir::{AddrSpace, Atomic, Flags, InstId, Op, Ordering, RmwOp, Type, TypeId};

use super::{Builder, I1, Scalar, Spread, Ty, Value, spread_of};

/// How memory is accessed.
#[derive(Clone)]
pub struct Access {
    pub align: u32,
    pub flags: Flags,
    pub atomic: Option<Atomic>,
    /// The kinds of metadata that it has, such as `nontemporal`.
    pub hints: Vec<&'static str>,
}

impl Access {
    pub fn plain(align: u32) -> Self {
        Self { align, flags: Flags::empty(), atomic: None, hints: Vec::new() }
    }

    fn ordering(&self) -> Atomic {
        self.atomic.clone().expect("an update is atomic")
    }
}

impl Builder {
    /// `pointer + index * stride` bytes.
    pub fn index(&mut self, pointer: Value, stride: u32, index: Value) -> Value {
        let address = self.stray(pointer, stride, index);
        self.with_flags(address, Flags::INBOUNDS)
    }

    /// Like [`Self::index`], but the result may lie outside the object.
    pub fn stray(&mut self, pointer: Value, stride: u32, index: Value) -> Value {
        let source = if stride == 1 { TypeId::I8 } else { self.bytes_type(stride) };
        let (base, indices) = (self.operand(pointer), [self.operand(index)][..].into());
        self.assign(pointer.ty, spread_of(&[pointer, index]), Op::GetElementPtr { source, base, indices })
    }

    pub fn offset(&mut self, pointer: Value, bytes: u32) -> Value {
        if bytes == 0 { pointer } else { self.index(pointer, 1, Value::i32(bytes)) }
    }

    pub fn alloca(&mut self, bytes: u32) -> Value {
        self.in_prologue(|ir| ir.allocate(bytes, None, 16))
    }

    /// Allocates so many dwords' worth of bytes here, `count` times over.
    pub fn allocate(&mut self, bytes: u32, count: Option<Value>, align: u64) -> Value {
        let allocated =
            self.module.types.intern(Type::Array { len: (bytes / 4).into(), element: TypeId::I32 });
        let op = Op::Alloca { allocated, count: count.map(|count| self.operand(count)), align };
        self.assign(Ty::pointer(AddrSpace::PRIVATE), Spread::Lane, op)
    }

    pub fn load(&mut self, ty: Ty, pointer: Value, align: u32) -> Value {
        self.load_as(ty, pointer, &Access::plain(align))
    }

    pub fn load_as(&mut self, ty: Ty, pointer: Value, access: &Access) -> Value {
        // Each lane has its own private memory, which a flat pointer may reach.
        let may_be_private =
            matches!(pointer.ty.scalar, Scalar::Pointer(AddrSpace::FLAT | AddrSpace::PRIVATE));
        let op = Op::Load {
            ptr: self.operand(pointer),
            align: access.align.into(),
            atomic: access.atomic.clone(),
        };
        let inst = self.access(op, &[ty], access);
        Value::new(ty, inst, if may_be_private { Spread::Lane } else { pointer.spread })
    }

    pub fn store(&mut self, value: Value, pointer: Value, align: u32) {
        self.store_as(value, pointer, &Access::plain(align));
    }

    pub fn store_as(&mut self, value: Value, pointer: Value, access: &Access) {
        let (value, ptr) = (self.operand(value), self.operand(pointer));
        self.access(
            Op::Store { value, ptr, align: access.align.into(), atomic: access.atomic.clone() },
            &[],
            access,
        );
    }

    /// An `atomicrmw`, which gives the old value.
    pub fn update(&mut self, op: RmwOp, pointer: Value, operand: Value, access: &Access) -> Value {
        let (ptr, value) = (self.operand(pointer), self.operand(operand));
        let op = Op::AtomicRmw { op, ptr, value, align: access.align.into(), atomic: access.ordering() };
        Value::new(operand.ty, self.access(op, &[operand.ty], access), Spread::Lane)
    }

    /// Gives the old value, and whether it was the expected one. `failure` is the ordering if it was not.
    pub fn compare_exchange(
        &mut self,
        pointer: Value,
        [expected, new]: [Value; 2],
        access: &Access,
        failure: Ordering,
    ) -> Vec<Value> {
        let results = [new.ty, I1];
        let [ptr, expected, new] = [pointer, expected, new].map(|value| self.operand(value));
        let op = Op::CmpXchg {
            ptr,
            expected,
            new,
            align: access.align.into(),
            atomic: access.ordering(),
            failure,
        };
        let pair = self.access(op, &results, access);
        self.fields(pair.into(), &results, Spread::Lane)
    }

    pub fn fence(&mut self, atomic: Atomic) {
        self.effect(Op::Fence(atomic));
    }

    fn access(&mut self, op: Op, results: &[Ty], access: &Access) -> InstId {
        let ty = self.result_type(results);
        let inst = self.push(op, ty);
        self.function()[inst].flags = access.flags;
        for &hint in &access.hints {
            self.attach(inst, hint, &[Value::i32(1)][..usize::from(hint == "nontemporal")]);
        }
        inst
    }
}
