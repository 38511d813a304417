//! Reads the tables of operations.
//!
//! A table is a list of paragraphs. One that starts with `set NAME = a | b` names a list. Any other
//! is a family of cases:
//!
//! ```text
//! for T in @integers | i128
//! for NAME/LIMIT in umin/7 | umax/9
//! on gfx90a gfx942
//! case $NAME.$T ($T %a, $T %b) -> $T
//!   %r = call $T @llvm.$NAME($T %a, $T $T($LIMIT))
//! ```
//!
//! - `for` repeats the case for each choice, and `on` limits it to some targets, or to `wave32` or `wave64`.
//! - For a type, `$T.bits` is its element's width, `$T(7)` a constant, and `$T{i8}` a type of its shape.
//! - The body computes `%r`. Operands from `%u` on are always uniform.
//! - `%global`, `%lds` and `%stack` point at 128 bytes that belong to the thread, or in the uniform
//!   variant to the wave. `%common` points at global memory that the workgroup shares.
//! - `lanes` marks an operation between lanes, which also runs under a partial EXEC.
//! - `relaxed` marks a case with fast-math flags, which also goes through `opt`. Half of its operands are near 1,
//!   since a flag such as `arcp` leaves no bound on a result that is near overflowing.

use std::collections::HashMap;

use wavecheck_isa::Machine;

use crate::ty::Type;

const TABLES: [&str; 7] = ["types", "integer", "float", "fast_math", "vector", "memory", "amdgcn"];

pub fn read(name: &str) -> String {
    let path = format!("{}/tests/sweep/tables/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(&path).expect(&path).replace('\r', "")
}

/// One operation at one choice of types.
#[derive(Debug, Default)]
pub struct Case {
    pub name: String,
    pub operands: Vec<(Type, String)>,
    pub result: Type,
    pub body: String,
    pub crosses_lanes: bool,
    pub is_relaxed: bool,
    machines: Vec<String>,
}

impl Case {
    pub fn runs_on(&self, machine: Machine) -> bool {
        let allows = |prefix: &str, name: &str| {
            let mut listed = self.machines.iter().filter(|listed| listed.starts_with(prefix)).peekable();
            listed.peek().is_none() || listed.any(|listed| listed == name)
        };
        allows("gfx", machine.target.name()) && allows("wave", &format!("wave{}", machine.lanes()))
    }

    fn parse(text: &str) -> Self {
        let mut case = Self::default();
        for line in text.lines() {
            match line.split_once(' ').unwrap_or((line, "")) {
                ("on", machines) => case.machines.extend(machines.split(' ').map(String::from)),
                ("relaxed", "") => case.is_relaxed = true,
                ("lanes", "") => case.crosses_lanes = true,
                ("case", signature) => {
                    let (name, signature) = signature.split_once(" (").expect(line);
                    let (operands, result) = signature.split_once(") -> ").expect(line);
                    let operands = operands.split(", ").filter_map(|operand| operand.split_once(" %"));
                    case.operands = operands.map(|(ty, name)| (Type::parse(ty), name.into())).collect();
                    case.name = name.replace(" x ", "x").replace(['<', '>'], "").replace(' ', "_");
                    case.result = Type::parse(result);
                }
                _ => case.body += &format!("{line}\n"),
            }
        }
        case
    }
}

pub fn cases() -> Vec<Case> {
    let text = TABLES.map(read).join("\n");
    let (mut sets, mut cases) = (HashMap::new(), Vec::new());
    for paragraph in text.split("\n\n") {
        let (mut loops, mut template) = (Vec::new(), String::new());
        for line in paragraph.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if let Some((name, list)) = line.strip_prefix("set ").and_then(|rest| rest.split_once(" = ")) {
                sets.insert(name, choices(list, &sets));
            } else if let Some((names, list)) =
                line.strip_prefix("for ").and_then(|rest| rest.split_once(" in "))
            {
                loops.push((names, choices(list, &sets)));
            } else {
                template += &format!("{line}\n");
            }
        }
        let mut texts: Vec<_> = (!template.is_empty()).then_some(template).into_iter().collect();
        // The last loop goes first, so that its choices may use the variables of earlier ones.
        for (names, choices) in loops.iter().rev() {
            let bind = |text: &String, choice: &str| {
                names
                    .split('/')
                    .zip(choice.split('/'))
                    .fold(text.clone(), |text, (name, value)| substitute(&text, name, value))
            };
            texts = choices.iter().flat_map(|choice| texts.iter().map(|text| bind(text, choice))).collect();
        }
        cases.extend(texts.iter().map(|text| Case::parse(text)));
    }
    cases
}

fn choices<'a>(list: &'a str, sets: &HashMap<&str, Vec<&'a str>>) -> Vec<&'a str> {
    let expand = |item: &'a str| item.strip_prefix('@').map_or(vec![item], |name| sets[name].clone());
    list.split(" | ").flat_map(expand).collect()
}

/// Replaces the uses of a variable, the last first, since one may stand in the brackets of another.
fn substitute(text: &str, name: &str, value: &str) -> String {
    let (variable, mut result) = (format!("${name}"), text.to_owned());
    for (start, _) in text.rmatch_indices(&variable) {
        let after = &result[start + variable.len()..];
        // Only variables of one letter are types.
        let of_type = |prefix: &str| after.strip_prefix(prefix).filter(|_| name.len() == 1);
        let (replacement, rest) = if after.starts_with(|c: char| c.is_ascii_uppercase()) {
            continue;
        } else if let Some(rest) = of_type(".bits") {
            (Type::parse(value).element_bits().to_string(), rest)
        } else if let Some((number, rest)) = of_type("(").and_then(|rest| rest.split_once(')')) {
            (Type::parse(value).constant(number), rest)
        } else if let Some((element, rest)) = of_type("{").and_then(|rest| rest.split_once('}')) {
            (Type::parse(value).of(element).to_string(), rest)
        } else {
            (value.to_owned(), after)
        };
        result = [&result[..start], &replacement, rest].concat();
    }
    result
}
