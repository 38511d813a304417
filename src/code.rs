//! Reads code that was compiled elsewhere: assembly, or code objects.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use wavecheck_isa::{Machine, Target};
use wavecheck_object::CodeObject;

use crate::input::{Input, read_bytes};

pub enum Code {
    Text(Input),
    /// A file's name, and the objects in it. A bundle has one for each target and source file.
    Objects(String, Vec<CodeObject>),
}

impl Code {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let (name, bytes) = read_bytes(path)?;
        if !wavecheck_object::is_container(&bytes) {
            return Input::of_file(path, name, &bytes).map(Self::Text);
        }
        let objects =
            wavecheck_object::code_objects(&bytes).with_context(|| format!("cannot read {name}"))?;
        Ok(Self::Objects(name, objects))
    }

    /// The target that the file declares, unless it has code for several.
    pub fn target(&self) -> Option<Target> {
        match self {
            Self::Text(input) => wavecheck_isa::declared_target(&input.text).ok(),
            Self::Objects(_, objects) => {
                let is_alike = |object: &CodeObject| object.processor() == objects[0].processor();
                objects[0].target().ok().filter(|_| objects.iter().all(is_alike))
            }
        }
    }

    /// The file as assembly: for each of its objects, or each that is for `target`.
    pub fn into_all(self, target: Option<Target>) -> Result<Vec<Input>> {
        let (name, objects) = match self {
            Self::Text(input) => return Ok(vec![input]),
            Self::Objects(name, objects) => (name, objects),
        };
        let chosen = for_target(&name, &objects, target)?;
        chosen.into_iter().map(|object| listing(&name, object, None)).collect()
    }

    /// The listing of a file that has to be a code object.
    pub fn into_listing(self, machine: Machine) -> Result<String> {
        match self {
            Self::Text(input) => bail!("{} is not a code object", input.name),
            objects => Ok(objects.into_one(Some(machine), &[])?.text),
        }
    }

    /// The file as assembly: for its one object that is for `machine` and has one of these functions.
    pub fn into_one(self, machine: Option<Machine>, functions: &[&str]) -> Result<Input> {
        let (name, objects) = match self {
            Self::Text(input) => return Ok(input),
            Self::Objects(name, objects) => (name, objects),
        };
        let mut chosen = for_target(&name, &objects, machine.map(|machine| machine.target))?;
        let has_one = |object: &&CodeObject| functions.iter().any(|function| object.defines(function));
        if chosen.iter().any(has_one) {
            chosen.retain(has_one);
        }
        match chosen[..] {
            [object] => listing(&name, object, machine),
            _ => bail!(
                "{name} has {} code objects that may be meant ({}); give --mcpu, or a launch file with the kernel's name",
                chosen.len(),
                processors(chosen)
            ),
        }
    }
}

fn for_target<'a>(
    name: &str,
    objects: &'a [CodeObject],
    target: Option<Target>,
) -> Result<Vec<&'a CodeObject>> {
    let chosen =
        Vec::from_iter(objects.iter().filter(|it| target.is_none_or(|target| it.target() == Ok(target))));
    match target.filter(|_| chosen.is_empty()) {
        Some(target) => bail!("{name} has code for {}, but none for {target}", processors(objects)),
        None => Ok(chosen),
    }
}

fn processors<'a>(objects: impl IntoIterator<Item = &'a CodeObject>) -> String {
    let names = std::collections::BTreeSet::from_iter(objects.into_iter().map(CodeObject::processor));
    Vec::from_iter(names).join(", ")
}

fn listing(name: &str, object: &CodeObject, machine: Option<Machine>) -> Result<Input> {
    let text = || {
        let machine = machine.map_or_else(|| object.target().map(Machine::new), Ok)?;
        let decoder = wavecheck_compilers::decoder().map_err(|why| anyhow!("decoding takes LLVM: {why}"))?;
        anyhow::Ok(object.listing(machine, decoder)?)
    };
    Ok(Input::new(name.into(), text().with_context(|| format!("cannot read {name}"))?))
}
