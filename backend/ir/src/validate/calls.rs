//! Checks calls against intrinsics' declarations and asm constraints.

use super::{Checker, Outcome, require};
use crate::{Call, Callee, Const, ConstId, Constraints, Function, Place, Role, Type, TypeId};

impl Checker<'_> {
    pub(super) fn call(&self, call: &Call, ret: TypeId) -> Outcome {
        match &call.callee {
            Callee::Asm(asm) => self.asm(&asm.constraints, call, ret),
            Callee::Indirect(target) => require(
                matches!(self.module[self.type_of(*target)], Type::Ptr(_)),
                "a callee must be a pointer",
            ),
            // To call any other function with the wrong signature is valid, though undefined.
            Callee::Direct(callee) => match &self.module[*callee] {
                // clang passes an annotation's arguments in another address space than it declares.
                annotation if annotation.intrinsic().is_some_and(|name| name.ends_with(".annotation")) => {
                    Ok(())
                }
                intrinsic if intrinsic.name.starts_with("llvm.") && !intrinsic.implicit => {
                    self.intrinsic(intrinsic, call, ret)
                }
                _ => Ok(()),
            },
        }
    }

    fn intrinsic(&self, intrinsic: &Function, call: &Call, ret: TypeId) -> Outcome {
        let (params, args) = (&intrinsic.params, &call.args);
        let count_fits = args.len() == params.len() || (intrinsic.variadic && args.len() > params.len());
        let types_fit = params.iter().zip(args).all(|(param, arg)| param.ty == self.type_of(arg.value));
        if !count_fits || !types_fit || ret != intrinsic.ret {
            return Err(format!("this call does not match the declaration of `@{}`", intrinsic.name));
        }
        let is_immediate = |constant: ConstId| !matches!(self.module[constant].kind, Const::Expr(..));
        let mut immediates = params.iter().zip(args).filter(|(param, _)| param.attrs.has("immarg"));
        require(
            immediates.all(|(_, arg)| arg.value.as_const().is_some_and(is_immediate)),
            "an `immarg` parameter needs a constant",
        )
    }

    fn asm(&self, constraints: &Constraints, call: &Call, ret: TypeId) -> Outcome {
        let rank = |role| match role {
            Role::Output { .. } => 0,
            Role::Input => 1,
            Role::Clobber => 2,
        };
        let in_order = constraints.0.is_sorted_by_key(|constraint| rank(constraint.role));
        require(in_order, "asm constraints must list outputs, then inputs, then clobbers")?;
        let outputs = constraints.outputs().count();
        let result_fits = match &self.module[ret] {
            Type::Void => outputs == 0,
            Type::Struct(body) => outputs > 1 && outputs == body.fields.len(),
            _ => outputs == 1,
        };
        if !result_fits {
            return Err(format!(
                "asm with {outputs} outputs cannot give `{}`",
                self.module.display_type(ret)
            ));
        }
        let inputs = constraints.inputs().count();
        if inputs != call.args.len() {
            return Err(format!("asm with {inputs} inputs is given {} arguments", call.args.len()));
        }
        ties(constraints)
    }
}

fn ties(constraints: &Constraints) -> Outcome {
    let mut free: Vec<_> =
        constraints.0.iter().map(|constraint| matches!(constraint.role, Role::Output { .. })).collect();
    for constraint in &constraints.0 {
        if let Place::Tied(output) = constraint.place
            && !(constraint.role == Role::Input && free.get_mut(output as usize).is_some_and(std::mem::take))
        {
            return Err(format!(
                "the asm constraint `{constraint}` does not tie an input to an output of its own"
            ));
        }
    }
    Ok(())
}
