//! A small typed builder that writes LLVM IR text. It makes no choices of its own.

mod instructions;
mod ty;
mod value;

use std::collections::BTreeSet;
use std::fmt::{self, Display, Write};

pub use ty::{BFLOAT, DOUBLE, FLOAT, HALF, I1, I8, I16, I32, I64, Scalar, Space, Ty};
pub use value::{Name, Spread, Value, spread_of};

/// A module under construction, with one function open.
#[derive(Default)]
pub struct Builder {
    globals: Vec<String>,
    functions: String,
    declarations: BTreeSet<String>,
    body: Body,
    values: u32,
}

/// A function under construction.
#[derive(Default)]
pub struct Body {
    /// The start of the entry block, which can grow at any time.
    prologue: String,
    text: String,
    phis: Vec<Phi>,
    block: Label,
    labels: u32,
    values: u32,
}

/// A PHI is written last, since the values on its back edges come after it.
struct Phi {
    offset: usize,
    result: Value,
    incoming: Vec<(Value, Label)>,
}

#[derive(Clone, Copy)]
pub struct PhiId(usize);

/// A block, which prints as a reference to it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Label(u32);

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%b{}", self.0)
    }
}

/// Items with commas between them.
pub fn list<T: Display>(items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        let mut separators = std::iter::once("").chain(std::iter::repeat(", "));
        items.clone().into_iter().try_for_each(|item| write!(f, "{}{item}", separators.next().unwrap_or("")))
    })
}

/// The return type of a function with these results.
pub fn result_type(results: &[Ty]) -> impl Display {
    fmt::from_fn(move |f| match results {
        [] => f.write_str("void"),
        [only] => only.fmt(f),
        _ => write!(f, "{{ {} }}", list(results)),
    })
}

fn push(text: &mut String, more: fmt::Arguments) {
    text.write_fmt(more).expect("writing to a string cannot fail");
}

impl Builder {
    /// Suspends the open function and opens another.
    pub fn begin_function(&mut self) -> Body {
        std::mem::take(&mut self.body)
    }

    /// Closes the open function and resumes `outer`. `header` is what follows `define`.
    pub fn end_function(&mut self, header: fmt::Arguments, outer: Body) {
        let Body { prologue, text, phis, .. } = std::mem::replace(&mut self.body, outer);
        let out = &mut self.functions;
        push(out, format_args!("define {header} {{\nb0:\n{prologue}"));
        let mut written = 0;
        for Phi { offset, result, incoming } in &phis {
            let edge = |&(value, from): &(Value, Label)| {
                fmt::from_fn(move |f| write!(f, "[ {}, {from} ]", value.bare()))
            };
            let (before, edges) = (&text[written..*offset], list(incoming.iter().map(edge)));
            push(out, format_args!("{before}  {} = phi {} {edges}\n", result.bare(), result.ty));
            written = *offset;
        }
        push(out, format_args!("{}}}\n\n", &text[written..]));
    }

    /// The text of the module.
    pub fn finish(self) -> String {
        let mut text = String::from("target triple = \"amdgcn-amd-amdhsa\"\n\n");
        text.extend(self.globals);
        text += &self.functions;
        text.extend(self.declarations);
        text
    }

    /// Adds an uninitialised LDS variable.
    pub fn lds(&mut self, bytes: u32) -> Value {
        let name = Name::Lds(self.globals.len());
        let variable = Value { ty: Ty::pointer(Space::Lds), name, spread: Spread::Group };
        let definition = format!("internal addrspace(3) global [{bytes} x i8] poison, align 16");
        self.globals.push(format!("{} = {definition}\n\n", variable.bare()));
        variable
    }

    /// Has `emit` write at the start of the entry block, where its results dominate every use.
    pub fn in_prologue<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.body.prologue, &mut self.body.text);
        let result = emit(self);
        std::mem::swap(&mut self.body.prologue, &mut self.body.text);
        result
    }

    /// How many values the module has.
    pub fn size(&self) -> u32 {
        self.values
    }

    /// Names a value that the caller defines, such as a parameter.
    pub fn fresh(&mut self, ty: Ty, spread: Spread) -> Value {
        self.values += 1;
        self.body.values += 1;
        Value { ty, name: Name::Local(self.body.values), spread }
    }

    /// Writes an instruction that has a result.
    pub fn assign(&mut self, ty: Ty, spread: Spread, instruction: fmt::Arguments) -> Value {
        let result = self.fresh(ty, spread);
        push(&mut self.body.text, format_args!("  {} = {instruction}\n", result.bare()));
        result
    }

    /// Writes an instruction that has no result.
    pub fn effect(&mut self, instruction: fmt::Arguments) {
        push(&mut self.body.text, format_args!("  {instruction}\n"));
    }

    pub fn new_label(&mut self) -> Label {
        self.body.labels += 1;
        Label(self.body.labels)
    }

    /// The block being written.
    pub fn block(&self) -> Label {
        self.body.block
    }

    /// Starts a block. The one before must have its terminator.
    pub fn start_block(&mut self, label: Label) {
        self.body.block = label;
        push(&mut self.body.text, format_args!("b{}:\n", label.0));
    }

    /// Starts a PHI, to which [`Self::add_incoming`] adds edges.
    pub fn phi(&mut self, ty: Ty, spread: Spread) -> (Value, PhiId) {
        let result = self.fresh(ty, spread);
        self.body.phis.push(Phi { offset: self.body.text.len(), result, incoming: Vec::new() });
        (result, PhiId(self.body.phis.len() - 1))
    }

    pub fn add_incoming(&mut self, phi: PhiId, value: Value, from: Label) {
        self.body.phis[phi.0].incoming.push((value, from));
    }
}
