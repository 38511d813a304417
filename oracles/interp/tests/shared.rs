//! Runs the shared kernels and bug reproducers from their IR.

use std::fs;

use wavecheck_interp::{Options, Program};
use wavecheck_ir::{Module, Type};
use wavecheck_isa::{Machine, Target};
use wavecheck_launch::{InputSet, Launch, LaunchFile, Parameter};
use wavecheck_testkit::shared;

fn read(path: &std::path::Path) -> Module {
    wavecheck_ir::parse(&fs::read_to_string(path).unwrap()).unwrap()
}

fn load(module: &Module, kernel: &str, mcpu: &str) -> Program {
    let machine = Machine::new(mcpu.parse::<Target>().unwrap());
    Program::load(module, module.function_named(kernel).unwrap(), machine).unwrap()
}

#[test]
fn every_kernel_gives_its_expected_outputs() {
    let folders: Vec<_> =
        fs::read_dir(shared("kernels")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(folders.len(), 54);
    let mut failures = Vec::new();
    for folder in folders {
        let file = LaunchFile::read(&folder.join("launch.json")).unwrap();
        let launch = file.launch();
        let program = load(&read(&folder.join("kernel.ll")), &launch.kernel, file.mcpu.as_deref().unwrap());
        let mut fail = |what: String| failures.push(format!("{}: {what}", folder.display()));
        let outcome = program.run(&launch, &Options::default());
        if outcome != program.run(&launch, &Options { fast_paths: false, ..Options::default() }) {
            fail("the fast paths change the result".into());
        }
        let Ok(run) = outcome.map_err(|stop| fail(stop.to_string())) else { continue };
        run.guess.iter().for_each(|guess| fail(guess.to_string()));
        for expectation in &file.expect {
            let buffer = run.expected.buffers.iter().find(|buffer| buffer.arg == expectation.arg).unwrap();
            // Only the approximate `exp2` of softmax leaves anything open.
            let open = if file.spec.kernel.contains("softmax") { &[][..] } else { &buffer.open };
            expectation
                .deviations(&buffer.bytes, open)
                .iter()
                .take(1)
                .for_each(|first| fail(first.to_string()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_bug_reproducer_has_one_exact_outcome() {
    let index = fs::read_to_string(shared("bugs/index.tsv")).unwrap();
    let mut failures = Vec::new();
    for row in index.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()) {
        let module = read(&shared("bugs").join(row[0]));
        for (_, kernel) in module.kernels() {
            let program = load(&module, &kernel.name, row[2]);
            let parameter = |param: &wavecheck_ir::Param| match module[param.ty] {
                Type::Ptr(_) => Parameter::Buffer,
                _ => Parameter::Integers { size: 4, count: 1, total: 4 },
            };
            let parameters: Vec<_> = kernel.params.iter().map(parameter).collect();
            let threads = kernel
                .attrs
                .int_pair("amdgpu-flat-work-group-size")
                .map_or(64, |(least, most)| 64.clamp(least, most.unwrap_or(1024)));
            for index in 0..InputSet::STYLES {
                let args = InputSet { seed: 1, index }.arguments(&parameters);
                let launch = Launch {
                    kernel: kernel.name.clone(),
                    grid: [1; 3],
                    block: [threads, 1, 1],
                    args,
                    ..Launch::default()
                };
                let problem = match program.run(&launch, &Options::default()) {
                    Ok(run)
                        if run
                            .expected
                            .buffers
                            .iter()
                            .any(|buffer| buffer.open.iter().any(|&bits| bits != 0)) =>
                    {
                        Some("some bits are open".into())
                    }
                    Ok(run) => run.guess.map(|guess| guess.to_string()),
                    Err(stop) => Some(stop.to_string()),
                };
                failures.extend(problem.map(|problem| format!("{}, input set {index}: {problem}", row[0])));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
