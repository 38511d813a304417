//! The interpreter's behaviour, on small kernels.

mod asm;
mod bounds;
mod compiled;
mod control;
mod fast_math;
mod fast_paths;
mod intrinsic_names;
mod memory;
mod modes;
mod promises;
mod values;

use wavecheck_interp::{Options, Program, Run, Stop};
use wavecheck_isa::{Machine, Target};
use wavecheck_launch::{Arg, Launch};

/// A kernel whose body computes `i32 %r`, which each thread stores in `%out`.
///
/// The body can use `%tid`, the thread's number in its group, `%zero`, which no compiler knows to be
/// zero, and `%mem`, a buffer of 1,024 zero bytes. What follows a line of `---` is outside the kernel.
#[derive(Clone, Copy)]
struct Kernel<'a> {
    text: &'a str,
    attributes: &'a str,
    mem_attributes: &'a str,
    target: Target,
    threads: u32,
    groups: u32,
}

fn kernel(text: &str) -> Kernel<'_> {
    Kernel { text, attributes: "", mem_attributes: "", target: Target::GFX942, threads: 64, groups: 1 }
}

impl Kernel<'_> {
    fn threads(self, threads: u32) -> Self {
        Self { threads, ..self }
    }

    fn groups(self, groups: u32) -> Self {
        Self { groups, ..self }
    }

    fn prepare(self) -> Result<(Program, Launch), Stop> {
        let (body, rest) = self.text.split_once("---").unwrap_or((self.text, ""));
        let text = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) {} %mem, i32 %zero) {} {{
             entry:
               %tid = call i32 @llvm.amdgcn.workitem.id.x()
               {body}
               %group.id = call i32 @llvm.amdgcn.workgroup.id.x()
               %result = getelementptr [{} x i32], ptr addrspace(1) %out, i32 %group.id, i32 %tid
               store i32 %r, ptr addrspace(1) %result
               ret void
             }}
             {rest}",
            self.mem_attributes, self.attributes, self.threads
        );
        let module = wavecheck_ir::parse(&text).unwrap_or_else(|error| panic!("{error} in {text}"));
        wavecheck_ir::validate(&module).unwrap_or_else(|error| panic!("{error} in {text}"));
        let out = vec![0; (4 * self.threads * self.groups) as usize];
        let args = vec![Arg::Buffer(out), Arg::Buffer(vec![0; 1024]), Arg::Null];
        let launch = Launch {
            kernel: "k".into(),
            grid: [self.groups, 1, 1],
            block: [self.threads, 1, 1],
            args,
            ..Launch::default()
        };
        Ok((Program::load(&module, module.function_named("k").unwrap(), Machine::new(self.target))?, launch))
    }

    fn run(self) -> Result<Run, Stop> {
        let (program, launch) = self.prepare()?;
        let [fast, plain] = [true, false].map(|fast_paths| {
            program.run(&launch, &Options { fast_paths, max_steps: 1 << 20, ..Options::default() })
        });
        assert!(fast == plain, "the fast paths change the outcome of {}", self.text);
        fast
    }

    /// Each dword of a buffer, and its open bits, after a run that needs no guess.
    fn buffer(self, arg: usize) -> Vec<(u32, u32)> {
        let run = self.run().unwrap_or_else(|stop| panic!("{stop} in {}", self.text));
        assert_eq!(run.guess, None, "{}", self.text);
        let buffer = &run.expected.buffers[arg];
        let dword = |bytes: &[u8], at: usize| {
            u32::from_le_bytes([0, 1, 2, 3].map(|i| *bytes.get(at + i).unwrap_or(&0)))
        };
        (0..buffer.bytes.len())
            .step_by(4)
            .map(|at| (dword(&buffer.bytes, at), dword(&buffer.open, at)))
            .collect()
    }

    /// The ends of the bound on a buffer's first `float`, if it has one.
    fn bound(self, arg: usize) -> Option<(f32, f32)> {
        let run = self.run().unwrap_or_else(|stop| panic!("{stop} in {}", self.text));
        let bound = run.expected.buffers[arg].bounds.first().filter(|bound| bound.offset == 0)?;
        Some((f32::from_bits(bound.low as u32), f32::from_bits(bound.high as u32)))
    }

    /// Asserts that each thread's result is exactly this function of its number.
    #[track_caller]
    fn gives(self, expected: impl Fn(u32) -> u32) {
        let expected: Vec<_> = (0..self.threads * self.groups).map(|thread| (expected(thread), 0)).collect();
        assert_eq!(self.buffer(0), expected, "{}", self.text);
    }

    /// Asserts which bits of the first thread's result are open.
    #[track_caller]
    fn leaves_open(self, bits: u32) {
        assert_eq!(self.buffer(0)[0].1, bits, "{}", self.text);
    }

    #[track_caller]
    fn is_undefined(self, words: &str) {
        let outcome = self.run().map(|run| run.guess);
        assert!(
            matches!(&outcome, Err(Stop::Undefined(cause)) if cause.message.contains(words)),
            "{outcome:?}: {}",
            self.text
        );
    }

    #[track_caller]
    fn guesses(self, words: &str) {
        let outcome = self.run().map(|run| run.guess);
        assert!(
            matches!(&outcome, Ok(Some(cause)) if cause.message.contains(words)),
            "{outcome:?}: {}",
            self.text
        );
    }
}

#[test]
fn every_unsupported_feature_is_named_once_with_its_line() {
    let text = "%a = call i32 @llvm.amdgcn.s.sendmsg.rtn.i32(i32 128)
                %b = call i32 @llvm.amdgcn.s.sendmsg.rtn.i32(i32 129)
                %wide = zext i32 %b to i256
                %r = call i32 @elsewhere(i32 %b)
                --- declare i32 @elsewhere(i32)";
    let Err(Stop::Unsupported(causes)) = kernel(text).run() else { panic!("it runs") };
    let causes: Vec<_> = causes.iter().map(|cause| (cause.line, cause.message.as_str())).collect();
    assert_eq!(
        causes,
        [(4, "`llvm.amdgcn.s.sendmsg.rtn`"), (6, "the type `i256`"), (7, "`@elsewhere`, which has no body")]
    );
}

#[test]
fn an_intrinsic_with_the_wrong_arguments_is_refused() {
    let calls = [
        "umin(i32 %tid, i64 1)",
        "fma()",
        "amdgcn.readlane(i32 %tid)",
        "amdgcn.update.dpp(i32 %tid, i32 0, i32 1, i32 1, i32 1, i32 %tid)",
        "amdgcn.raw.ptr.buffer.load(i32 %tid)",
        "amdgcn.mfma.f32.4x4x1f32(i32 0, i32 0, i32 0, i32 0, i32 0, i32 0)",
        "uadd.with.overflow(i32 1, i32 1)",
    ];
    for call in calls {
        assert!(
            matches!(kernel(&format!("%r = call i32 @llvm.{call}")).run(), Err(Stop::Unsupported(_))),
            "{call}"
        );
    }
}

#[test]
fn a_launch_must_suit_its_kernel() {
    let (program, launch) = kernel("%r = add i32 0, 0").prepare().unwrap();
    let launch = Launch { args: Vec::new(), ..launch };
    assert!(matches!(program.run(&launch, &Options::default()), Err(Stop::BadLaunch(_))));
}

#[test]
fn a_trace_shows_each_instruction_and_its_result() {
    let (program, launch) = kernel("%r = add i32 %tid, 42").threads(2).prepare().unwrap();
    let mut lines = Vec::new();
    program.trace(&launch, &Options::default(), &mut |line| lines.push(line.to_owned())).unwrap();
    assert_eq!(lines.len(), 6);
    assert_eq!(lines[1], "wave 0  line 4  lanes 0x3  lane 0: 0x2a");
}

#[test]
fn a_workgroup_must_be_one_that_the_kernel_allows() {
    for attributes in
        [r#""amdgpu-flat-work-group-size"="1,64""#, "!reqd_work_group_size !{i32 64, i32 1, i32 1}"]
    {
        let bounded = Kernel { attributes, ..kernel("%r = add i32 0, 0") };
        bounded.gives(|_| 0);
        bounded.threads(65).is_undefined("workgroup");
    }
}
