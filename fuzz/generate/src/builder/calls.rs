//! Calls of functions, intrinsics and inline asm.

use wavecheck_ir::{self as ir, Atomic, Call, Callee, Const, Flags, Op, Ordering};

use super::{Builder, Spread, Ty, Value, spread_of};

impl Builder {
    /// A call of a function by its address, or of a pointer, which [`Self::call`] writes.
    pub fn call_of(&mut self, callee: Value, arguments: &[Value]) -> Call {
        let callee = match self.operand(callee) {
            ir::Value::Const(id) if let Const::Function(function) = self.module[id].kind => {
                Callee::Direct(function)
            }
            pointer => Callee::Indirect(pointer),
        };
        self.call_to(callee, arguments)
    }

    pub fn call_to(&mut self, callee: Callee, arguments: &[Value]) -> Call {
        Call::new(callee, &Vec::from_iter(arguments.iter().map(|&argument| self.operand(argument))))
    }

    /// Writes a call with any number of results, and takes a struct of them apart.
    pub fn call(&mut self, call: Call, flags: Flags, results: &[Ty], spread: Spread) -> Vec<Value> {
        let ty = self.result_type(results);
        let inst = self.push(Op::Call(call.into()), ty);
        self.function()[inst].flags = flags;
        match *results {
            [only] => vec![Value::new(only, inst, spread)],
            _ => self.fields(inst.into(), results, spread),
        }
    }

    /// Declares and calls `llvm.<name>`. Its results are taken to depend only on the arguments.
    pub fn intrinsic_all(&mut self, name: &str, results: &[Ty], arguments: &[Value]) -> Vec<Value> {
        let params = Vec::from_iter(arguments.iter().map(|argument| argument.ty.intern(&mut self.module)));
        let ret = self.result_type(results);
        let callee = Callee::Direct(self.module.declare_intrinsic(name, ret, &params));
        let call = self.call_to(callee, arguments);
        self.call(call, Flags::empty(), results, spread_of(arguments))
    }

    /// Calls an intrinsic with one result.
    pub fn intrinsic(&mut self, name: &str, result: Ty, arguments: &[Value]) -> Value {
        self.intrinsic_all(name, &[result], arguments)[0]
    }

    /// Calls an intrinsic that returns the type of its first argument.
    pub fn overloaded(&mut self, name: &str, arguments: &[Value]) -> Value {
        self.intrinsic(name, arguments[0].ty, arguments)
    }

    pub fn read_first_lane(&mut self, value: Value) -> Value {
        Value { spread: Spread::Wave, ..self.overloaded("amdgcn.readfirstlane", &[value]) }
    }

    /// A barrier that also orders the workgroup's memory accesses.
    pub fn barrier(&mut self) {
        self.fence(Atomic { ordering: Ordering::Release, scope: "workgroup".into() });
        self.intrinsic_all("amdgcn.s.barrier", &[], &[]);
        self.fence(Atomic { ordering: Ordering::Acquire, scope: "workgroup".into() });
    }
}
