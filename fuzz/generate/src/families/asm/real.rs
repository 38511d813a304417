//! Asm bodies of real instructions, which give reproducers that also run on a GPU.

use wavecheck_isa::{Generation, RegFile};

use super::statement::{self, Constraint};
use super::value_for;
use crate::Profile;
use crate::builder::{I32, I64, Ty, Value};
use crate::generator::Generator;

/// The longest gaps that a matrix instruction needs: on CDNA1 to CDNA4, and on later targets, where only vector
/// instructions count. `docs/verifier.md` has the tables.
const MATRIX_WAIT_STATES: usize = 20;
const MATRIX_ISSUE_SLOTS: usize = 9;

/// Instructions that every target spells alike. The output is `$0`, and the inputs follow.
struct Body {
    text: &'static str,
    /// An input's constraint is a file's letter, `0` or `n`.
    constraints: &'static str,
    /// The types of the output and the inputs.
    types: &'static [Ty],
}

const fn body(text: &'static str, constraints: &'static str, types: &'static [Ty]) -> Body {
    Body { text, constraints, types }
}

const BODIES: &[Body] = &[
    body("v_xor_b32 $0, $1, $2", "=v,v,v", &[I32; 3]),
    body("v_xor_b32 $0, $1, $2", "=v,s,v", &[I32; 3]),
    body("v_xor_b32 $0, $2, $0", "=v,0,v", &[I32; 3]),
    body("v_or_b32 $0, $1, $2", "=v,n,v", &[I32; 3]),
    body("v_add3_u32 $0, $1, $2, $3", "=v,v,s,v", &[I32; 4]),
    body("v_mul_lo_u32 $0, $1, $2", "=v,v,v", &[I32; 3]),
    body("v_bfi_b32 $0, $1, $2, $3", "=v,v,v,v", &[I32; 4]),
    body("v_lshlrev_b64 $0, 3, $1", "=v,v", &[I64; 2]),
    body("v_not_b32 $0, $1\nv_xad_u32 $0, $0, 7, $2", "=&v,v,v", &[I32; 3]),
    body("v_mov_b32 $0, $1", "=v,s", &[I32; 2]),
    body("s_mov_b64 $0, $1", "=s,s", &[I64; 2]),
    body("s_mul_i32 $0, $1, $2", "=s,s,s", &[I32; 3]),
    body("s_xor_b64 $0, $1, $2", "=s,s,s,~{scc}", &[I64; 3]),
    body("s_xor_b32 $0, $0, $2", "=s,0,n,~{scc}", &[I32; 3]),
    body("s_brev_b32 $0, $1\ns_xor_b32 $0, $0, $2", "=&s,s,s,~{scc}", &[I32; 3]),
    body("s_cmp_lt_u32 $1, $2\ns_cselect_b32 $0, $1, $2", "=s,s,s,~{scc}", &[I32; 3]),
    body("v_accvgpr_write_b32 $0, $1", "=a,v", &[I32; 2]),
    body("v_accvgpr_read_b32 $0, $1", "=v,a", &[I32; 2]),
];

impl Body {
    /// The constraint of each operand, with ties resolved.
    fn operands(&self) -> impl Iterator<Item = Constraint> {
        let resolve = |code: &str| {
            let code = if code == "0" { self.constraints.split(',').next().unwrap_or(code) } else { code };
            let file = RegFile::ALL.into_iter().find(|file| code.ends_with(file.letter()));
            file.map_or(Constraint::Immediate, Constraint::File)
        };
        self.constraints.split(',').take(self.types.len()).map(resolve)
    }

    fn is_possible(&self, g: &Generator) -> bool {
        self.operands().all(|constraint| match constraint {
            Constraint::File(RegFile::Sgpr) => g.allows_convergent(),
            Constraint::File(RegFile::Agpr) => g.frame.attributes.ceiling(RegFile::Agpr) > 0,
            _ => true,
        })
    }
}

pub fn instruction(g: &mut Generator) {
    let possible: Vec<_> = BODIES.iter().filter(|body| body.is_possible(g)).collect();
    let body = g.dice.pick(&possible);
    let operands: Vec<_> = body.operands().zip(body.types).collect();
    let argument = |&(constraint, &ty): &(Constraint, &Ty)| match constraint {
        Constraint::Immediate => g.constant(ty),
        _ => value_for(g, constraint, ty, true),
    };
    let arguments: Vec<_> = operands[1..].iter().map(argument).collect();
    // Hazards between a body and the code round it are for the body's author to avoid.
    let gap = match g.target().generation() {
        Generation::Gfx9 => "s_nop 5",
        Generation::Gfx10 | Generation::Gfx11 => "s_waitcnt_depctr 0",
        Generation::Gfx12 => "s_wait_alu 0",
    };
    let gap = match g.target().generation() {
        _ if !g.plan.mix.has(Profile::Matrix) => gap.into(),
        Generation::Gfx9 => "s_nop 7\n".repeat(MATRIX_WAIT_STATES.div_ceil(8)) + gap,
        _ => "v_nop\n".repeat(MATRIX_ISSUE_SLOTS) + gap,
    };
    let (text, is_volatile) = (format!("{gap}\n{}\n{gap}", body.text), g.dice.flip());
    let result = statement::call(g, &text, body.constraints, &body.types[..1], &arguments, is_volatile)[0];
    g.offer(Value { spread: operands[0].0.spread(), ..result });
}
