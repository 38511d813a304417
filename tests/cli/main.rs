//! The command and the library, as users meet them.

mod arrays;
mod bad_input;
mod baseline;
mod cargo_fuzz;
mod cdna5;
mod check;
mod compilers;
mod corpus;
mod device_libraries;
mod folders;
mod front_ends;
mod functions;
mod fuzz;
mod hand_written;
mod hip;
mod known;
mod launches;
mod llvm_reports;
mod mutate;
mod nothing_lost;
mod objects;
mod properties;
mod reduce;
mod run;
mod run_lines;
mod shaders;
mod steering;
#[path = "../support/mod.rs"]
mod support;
mod test_idioms;
mod verdicts;
mod verify;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use support::word;
use tempfile::TempDir;

/// A kernel that LLVM 14 to 22 get wrong.
const SDWA_BUG: &str = "corpus/regressions/sdwa-i16-ashr-sign-leak.ll";

/// A folder for one test's files.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The path of a file in it, as a word of a command line.
    fn path(&self, name: &str) -> String {
        word(&self.0.path().join(name))
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        fs::write(self.0.path().join(name), contents).unwrap();
        self.path(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// A kernel for gfx942 in which `%x` is each lane's input, and `body` computes its output `%y`.
    fn kernel(&self, body: &str) -> String {
        let text = format!(
            "; RUN: llc -mcpu=gfx942
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  {body}
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %y, ptr addrspace(1) %to
  ret void
}}
"
        );
        self.write("kernel.ll", text)
    }

    /// Judges a program for gfx942 on its own code, and then on that code with `old` changed to `new`.
    #[track_caller]
    fn right_and_wrong(&self, ir: &str, (old, new): (&str, &str), options: &str) -> [support::Outcome; 2] {
        let file = self.write("program.ll", format!("; RUN: llc -mcpu=gfx942\n{ir}"));
        let right = support::wavecheck(&format!("compile {file}")).expect(0, &[old]).stdout;
        [right.clone(), right.replace(old, new)].map(|assembly| {
            support::wavecheck(&format!("check {file} --asm {} {options}", self.write("program.s", assembly)))
        })
    }

    /// A compiler that answers `--version` and otherwise runs these shell commands.
    fn fake_compiler(&self, commands: &str) -> String {
        let script =
            format!("case \"$*\" in *--version*) echo 'LLVM version 22.0.0'; exit;; esac\n{commands}\n");
        format!("\"sh {}\"", self.write("fake.sh", script))
    }

    /// An `llc-22` whose output goes through this `sed -E` script.
    fn altered_llc(&self, sed: &str) -> String {
        let name = format!("llc-{}", fs::read_dir(self.0.path()).unwrap().count());
        let alter = format!("out=$(llc-22 \"$@\") || exit\nprintf '%s\\n' \"$out\" | sed -E '{sed}'");
        self.script(
            &name,
            &format!("case \"$*\" in *--version*|*-filetype=*) exec llc-22 \"$@\";; esac\n{alter}"),
        )
    }

    /// Runs shell commands in the folder, up to the first that fails. `wavecheck` is the one under test.
    fn shell(&self, commands: &str) -> support::Outcome {
        let script = format!("PATH=\"$PWD/bin:$PATH\"; wavecheck() {{ \"$WAVECHECK\" \"$@\"; }}\n{commands}");
        let mut shell = Command::new("sh");
        shell.args(["-ec", &script]).env("WAVECHECK", env!("CARGO_BIN_EXE_wavecheck"));
        support::Outcome::of(shell.current_dir(self.0.path()))
    }

    /// Runs the commands on a page of the manual, as if from the repository's root.
    fn follow(&self, page: &str) -> support::Outcome {
        for folder in ["docs", "include", "scripts"] {
            symlink(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), self.0.path().join(folder)).unwrap();
        }
        let page = self.read(page);
        self.shell(&String::from_iter(page.split("```sh\n").skip(1).filter_map(|it| it.split("```").next())))
    }

    fn script(&self, name: &str, commands: &str) -> String {
        let path = self.write(name, format!("#!/bin/sh\n{commands}\n"));
        fs::set_permissions(self.0.path().join(name), fs::Permissions::from_mode(0o755)).unwrap();
        path
    }
}

/// Whether the toolchain has a libLLVM. A test that gets `false` returns early.
fn has_libllvm() -> bool {
    let outcome = support::wavecheck(&format!("check {SDWA_BUG} --compiler llvm"));
    let is_missing = outcome.stderr.contains("no libLLVM");
    if is_missing {
        wavecheck_testkit::skip(outcome.stderr.trim_end());
    }
    !is_missing
}
