//! One method for each kind of instruction, which works out the result's type and spread.

use std::fmt::{self, Display};

use super::{Builder, I1, I32, Label, Scalar, Space, Spread, Ty, Value, list, result_type, spread_of};

impl Builder {
    pub fn unary(&mut self, opcode: &str, a: Value) -> Value {
        self.assign(a.ty, a.spread, format_args!("{opcode} {a}"))
    }

    pub fn binary(&mut self, opcode: &str, a: Value, b: Value) -> Value {
        self.assign(a.ty, spread_of(&[a, b]), format_args!("{opcode} {a}, {}", b.bare()))
    }

    /// A binary operation whose second operand is an integer constant.
    pub fn with_constant(&mut self, opcode: &str, a: Value, b: u64) -> Value {
        self.binary(opcode, a, Value::int(a.ty, b))
    }

    pub fn compare(&mut self, predicate: &str, a: Value, b: Value) -> Value {
        let opcode = if a.ty.is_float() { "fcmp" } else { "icmp" };
        let instruction = format_args!("{opcode} {predicate} {a}, {}", b.bare());
        self.assign(I1.times(a.ty.len), spread_of(&[a, b]), instruction)
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.assign(a.ty, spread_of(&[condition, a, b]), format_args!("select {condition}, {a}, {b}"))
    }

    /// A cast, or nothing if the value already has the type.
    pub fn cast(&mut self, opcode: &str, a: Value, ty: Ty) -> Value {
        if a.ty == ty { a } else { self.assign(ty, a.spread, format_args!("{opcode} {a} to {ty}")) }
    }

    /// The same bits as another type of the same size. A pointer also gets a high bit set, so that
    /// it is never by chance the address of something that each compiler places for itself.
    pub fn reinterpret(&mut self, mut a: Value, ty: Ty) -> Value {
        if a.ty == ty {
            return a;
        }
        if a.ty.is_pointer() {
            a = self.cast("ptrtoint", a, a.ty.as_int());
        }
        if !ty.is_pointer() {
            return self.cast("bitcast", a, ty);
        }
        let address = self.cast("bitcast", a, ty.as_int());
        let address = self.with_constant("or", address, 1 << 62);
        self.cast("inttoptr", address, ty)
    }

    /// Truncates or extends integers.
    pub fn resize(&mut self, a: Value, ty: Ty, signed: bool) -> Value {
        let extension = if signed { "sext" } else { "zext" };
        self.cast(if ty.bits() < a.ty.bits() { "trunc" } else { extension }, a, ty)
    }

    pub fn extract(&mut self, vector: Value, index: Value) -> Value {
        let instruction = format_args!("extractelement {vector}, {index}");
        self.assign(vector.ty.element(), spread_of(&[vector, index]), instruction)
    }

    pub fn insert(&mut self, vector: Value, element: Value, index: Value) -> Value {
        let instruction = format_args!("insertelement {vector}, {element}, {index}");
        self.assign(vector.ty, spread_of(&[vector, element, index]), instruction)
    }

    /// Picks two or more elements out of `a` followed by `b`.
    pub fn shuffle(&mut self, a: Value, b: Value, picks: impl IntoIterator<Item = u32>) -> Value {
        let mask: Vec<_> = picks.into_iter().map(Value::i32).collect();
        let len = mask.len() as u32;
        let instruction = format_args!("shufflevector {a}, {b}, {} <{}>", I32.times(len), list(&mask));
        self.assign(a.ty.times(len), spread_of(&[a, b]), instruction)
    }

    /// `len` elements from `first` on, wrapping round at the end.
    pub fn slice(&mut self, vector: Value, first: u32, len: u32) -> Value {
        match len {
            1 => self.extract(vector, Value::i32(first)),
            _ => {
                self.shuffle(vector, Value::poison(vector.ty), (0..len).map(|i| (first + i) % vector.ty.len))
            }
        }
    }

    /// `pointer + index * stride` bytes.
    pub fn index(&mut self, pointer: Value, stride: u32, index: Value) -> Value {
        let instruction = format_args!("getelementptr inbounds [{stride} x i8], {pointer}, {index}");
        self.assign(pointer.ty, spread_of(&[pointer, index]), instruction)
    }

    /// Like [`Self::index`], but the result may lie outside the object.
    pub fn stray(&mut self, pointer: Value, stride: u32, index: Value) -> Value {
        let instruction = format_args!("getelementptr [{stride} x i8], {pointer}, {index}");
        self.assign(pointer.ty, spread_of(&[pointer, index]), instruction)
    }

    pub fn offset(&mut self, pointer: Value, bytes: u32) -> Value {
        if bytes == 0 {
            return pointer;
        }
        self.assign(
            pointer.ty,
            pointer.spread,
            format_args!("getelementptr inbounds i8, {pointer}, i32 {bytes}"),
        )
    }

    pub fn alloca(&mut self, bytes: u32) -> Value {
        let instruction = format_args!("alloca [{} x i32], align 16, addrspace(5)", bytes / 4);
        self.in_prologue(|ir| ir.assign(Ty::pointer(Space::Private), Spread::Lane, instruction))
    }

    pub fn load(&mut self, ty: Ty, pointer: Value, align: u32) -> Value {
        self.load_as("load", ty, pointer, align)
    }

    /// `opcode` is `load`, with any keywords that follow it.
    pub fn load_as(&mut self, opcode: &str, ty: Ty, pointer: Value, align: u32) -> Value {
        // Each lane has its own private memory, which a flat pointer may reach.
        let may_be_private = matches!(pointer.ty.scalar, Scalar::Pointer(Space::Flat | Space::Private));
        let spread = if may_be_private { Spread::Lane } else { pointer.spread };
        self.assign(ty, spread, format_args!("{opcode} {ty}, {pointer}, align {align}"))
    }

    pub fn store(&mut self, value: Value, pointer: Value, align: u32) {
        self.effect(format_args!("store {value}, {pointer}, align {align}"));
    }

    pub fn jump(&mut self, target: Label) {
        self.effect(format_args!("br label {target}"));
    }

    pub fn branch(&mut self, condition: Value, taken: Label, other: Label) {
        self.effect(format_args!("br {condition}, label {taken}, label {other}"));
    }

    /// Returns these results, as a struct if there are several.
    pub fn ret(&mut self, results: &[Value]) {
        let types: Vec<_> = results.iter().map(|result| result.ty).collect();
        let ty = result_type(&types);
        match results {
            [] => self.effect(format_args!("ret void")),
            [only] => self.effect(format_args!("ret {only}")),
            _ => {
                let mut fields = Value::poison(I32);
                for (i, field) in results.iter().enumerate() {
                    let instruction = format_args!("insertvalue {ty} {}, {field}, {i}", fields.bare());
                    fields = self.assign(I32, Spread::Lane, instruction);
                }
                self.effect(format_args!("ret {ty} {}", fields.bare()));
            }
        }
    }

    /// Writes an instruction with any number of results, and takes a struct of them apart.
    pub fn assign_all(&mut self, types: &[Ty], spread: Spread, instruction: fmt::Arguments) -> Vec<Value> {
        match *types {
            [] => {
                self.effect(instruction);
                Vec::new()
            }
            [ty] => vec![self.assign(ty, spread, instruction)],
            _ => {
                let (ty, fields) = (result_type(types), self.assign(I32, spread, instruction).bare());
                let field =
                    |(i, &field)| self.assign(field, spread, format_args!("extractvalue {ty} {fields}, {i}"));
                types.iter().enumerate().map(field).collect()
            }
        }
    }

    /// Declares and calls `llvm.<name>`.
    pub fn intrinsic_all(&mut self, name: impl Display, results: &[Ty], arguments: &[Value]) -> Vec<Value> {
        let (ty, parameters) = (result_type(results), list(arguments.iter().map(|argument| argument.ty)));
        self.declarations.insert(format!("declare {ty} @llvm.{name}({parameters})\n"));
        self.assign_all(
            results,
            spread_of(arguments),
            format_args!("call {ty} @llvm.{name}({})", list(arguments)),
        )
    }

    /// Calls an intrinsic with one result, which is taken to depend only on the arguments.
    pub fn intrinsic(&mut self, name: impl Display, result: Ty, arguments: &[Value]) -> Value {
        self.intrinsic_all(name, &[result], arguments)[0]
    }

    /// Calls an intrinsic that is overloaded on the type of its first argument, and returns that type.
    pub fn overloaded(&mut self, name: &str, arguments: &[Value]) -> Value {
        let ty = arguments[0].ty;
        self.intrinsic(format_args!("{name}.{}", ty.mangled()), ty, arguments)
    }

    pub fn read_first_lane(&mut self, value: Value) -> Value {
        Value { spread: Spread::Wave, ..self.overloaded("amdgcn.readfirstlane", &[value]) }
    }

    /// A barrier that also orders the workgroup's memory accesses.
    pub fn barrier(&mut self) {
        self.effect(format_args!("fence syncscope(\"workgroup\") release"));
        self.intrinsic_all("amdgcn.s.barrier", &[], &[]);
        self.effect(format_args!("fence syncscope(\"workgroup\") acquire"));
    }
}
