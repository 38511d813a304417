//! Which of `llc`'s options, features and passes a file may ask for.
//!
//! A file can come from anyone, so it must not make the compiler load, read or write anything. Only
//! options of the kinds below are passed on, and none of those can name a path or a program.

/// What a file asked for and did not get.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    pub words: String,
    /// Whether the code may be other than the file asked for. If not, it only chose what is printed.
    pub may_change_code: bool,
}

/// What becomes of one option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Treatment {
    PassedOn,
    /// It chooses what `llc` prints, or where, and wavecheck has to choose that itself.
    OnlyOutput,
    Refused,
}

/// How the names of switches and limits of code generation start. They take nothing, a boolean or a number.
const TUNING: &[&str] = &[
    "amdgcn-",
    "amdgpu-",
    "amdhsa-",
    "combiner-",
    "disable-",
    "early-",
    "enable-",
    "fast-isel",
    "global-isel",
    "greedy-",
    "join-",
    "machine-",
    "mem-intrinsic-",
    "memdep-",
    "misched-",
    "new-reg-bank-select",
    "optimize-regalloc",
    "opt-bisect-limit",
    "post-RA-scheduler",
    "regbankselect-",
    "simplifycfg-",
    "spec-exec-",
    "stack-",
    "stress-",
    "structurizecfg-",
    "tail-",
    "tailcallopt",
    "verify-",
];

/// Options whose value is a word from a list of LLVM's own.
const CHOICES: &[&str] = &[
    "amdgpu-atomic-optimizer-strategy",
    "amdgpu-lower-module-lds-strategy",
    "amdgpu-sched-strategy",
    "code-model",
    "denormal-fp-math",
    "denormal-fp-math-f32",
    "exception-model",
    "fp-contract",
    "frame-pointer",
    "misched",
    "misched-postra-direction",
    "misched-prera-direction",
    "pre-RA-sched",
    "regalloc",
    "relocation-model",
    "sgpr-regalloc",
    "split-spill-mode",
    "vgpr-regalloc",
    "wwm-regalloc",
];

/// A name with one of these words in it reports on the compilation, or says where output goes.
const REPORTING: &[&str] = &[
    "annotate", "debug", "dot", "dotcfg", "dump", "dwarf", "filetype", "o", "output", "print", "printing",
    "remarks", "show", "simplify", "stats", "stop", "time", "trace", "verbose", "view",
];

/// A name with one of these words in it may reach outside the compiler, whatever it starts with.
const OUTSIDE: &[&str] = &[
    "advisor",
    "channel",
    "dir",
    "file",
    "filename",
    "fsprofile",
    "interactive",
    "log",
    "ml",
    "model",
    "path",
    "plugin",
    "profile",
    "splitting",
];

/// Its pipeline ends before any assembly is printed.
const NEW_PASS_MANAGER: &str = "enable-new-pm";

/// Options that are passed on, but after which the code need not run as the oracles would run it.
const NOT_MODELLED: &[(&str, &[&str])] = &[
    ("amdgcn-skip-cache-invalidations", &["1", "true"]),
    ("amdgpu-enable-lower-module-lds", &["0", "false"]),
    ("amdgpu-sgpr-hazard-wait", &["0", "false"]),
    ("amdhsa-code-object-version", &["4"]),
];

/// Features that choose among instructions and modes which the oracles know, whether on or off.
const MODELLED_FEATURES: &[&str] = &[
    "cumode",
    "enable-ds128",
    "enable-flat-scratch",
    "enable-prt-strict-null",
    "fast-fmaf",
    "flat-for-global",
    "load-store-opt",
    "nsa-encoding",
    "precise-memory",
    "promote-alloca",
    "real-true16",
    "safe-cu-prefetch",
    "safe-smem-prefetch",
    "si-scheduler",
    "sram-ecc",
    "sramecc",
    "tgsplit",
    "trap-handler",
    "unaligned-access-mode",
    "unaligned-buffer-access",
    "unaligned-ds-access",
    "unaligned-scratch-access",
    "xnack",
];

/// IR passes that only transform the module, and the pass managers that nest them.
const PASSES: &[&str] = &[
    "adce",
    "aggressive-instcombine",
    "always-inline",
    "argpromotion",
    "atomic-expand",
    "attributor",
    "bdce",
    "cgscc",
    "codegenprepare",
    "constmerge",
    "correlated-propagation",
    "dce",
    "deadargelim",
    "default",
    "dse",
    "early-cse",
    "expand-fp",
    "expand-variadics",
    "fix-irreducible",
    "flatten-cfg",
    "float2int",
    "function",
    "function-attrs",
    "globaldce",
    "globalopt",
    "gvn",
    "gvn-hoist",
    "gvn-sink",
    "indvars",
    "infer-address-spaces",
    "infer-alignment",
    "inferattrs",
    "inline",
    "instcombine",
    "instsimplify",
    "internalize",
    "ipsccp",
    "jump-threading",
    "lcssa",
    "licm",
    "load-store-vectorizer",
    "loop",
    "loop-deletion",
    "loop-idiom",
    "loop-mssa",
    "loop-reduce",
    "loop-rotate",
    "loop-simplify",
    "loop-unroll",
    "loop-vectorize",
    "lower-switch",
    "lto",
    "lto-pre-link",
    "mem2reg",
    "memcpyopt",
    "mergereturn",
    "module",
    "nary-reassociate",
    "newgvn",
    "reassociate",
    "reg2mem",
    "scalarizer",
    "sccp",
    "separate-const-offset-from-gep",
    "simple-loop-unswitch",
    "simplifycfg",
    "sink",
    "slp-vectorizer",
    "slsr",
    "speculative-execution",
    "sroa",
    "structurizecfg",
    "tailcallelim",
    "thinlto",
    "thinlto-pre-link",
    "unify-loop-exits",
    "vector-combine",
    "verify",
];

/// An option's name, and its value if it is written after `=`.
pub fn option_parts(word: &str) -> Option<(&str, Option<&str>)> {
    let option = word.strip_prefix('-').map(|rest| rest.strip_prefix('-').unwrap_or(rest))?;
    Some(option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value))))
}

pub(crate) fn treatment(name: &str, value: Option<&str>) -> Treatment {
    let has_word = |words: &[&str]| name.split('-').any(|word| words.contains(&word));
    let is_switch =
        value.is_none_or(|value| ["true", "false"].contains(&value) || value.parse::<f64>().is_ok());
    if CHOICES.contains(&name) && value.is_some_and(is_plain_word) {
        Treatment::PassedOn
    } else if has_word(REPORTING) && !has_word(&["enable", "disable"]) {
        Treatment::OnlyOutput
    } else if is_plain_word(name)
        && is_switch
        && name != NEW_PASS_MANAGER
        && TUNING.iter().any(|start| name.starts_with(start))
    {
        if has_word(OUTSIDE) || has_word(REPORTING) { Treatment::Refused } else { Treatment::PassedOn }
    } else {
        Treatment::Refused
    }
}

/// Whether an option's value may follow it as a word of its own.
pub(crate) fn takes_a_value(name: &str) -> bool {
    let others = ["mcpu", "mtriple", "march", "mattr", "passes", "o", "x", "filetype", "load", "debug-only"];
    CHOICES.contains(&name)
        || others.contains(&name)
        || name.starts_with("stop-")
        || name.starts_with("start-")
}

pub(crate) fn is_plain_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_,.".contains(&byte))
}

/// Whether a pipeline holds only passes that a file may ask for.
pub(crate) fn is_allowed_pipeline(pipeline: &str) -> bool {
    let is_allowed = |pass: &str| {
        let (name, parameters) = pass.split_once('<').unwrap_or((pass, ">"));
        let is_plain = |parameter: &str| parameter.is_empty() || is_plain_word(&parameter.replace('=', "-"));
        let is_amdgpus = name.starts_with("amdgpu-") && treatment(name, None) == Treatment::PassedOn;
        (PASSES.contains(&name) || is_amdgpus)
            && parameters.strip_suffix('>').is_some_and(|all| all.split(';').all(is_plain))
    };
    pipeline.split([',', '(', ')']).filter(|pass| !pass.is_empty()).all(is_allowed)
}

/// The first of these options and features that the oracles do not allow for.
pub(crate) fn not_modelled<'a>(options: &'a [String], features: &'a [String]) -> Option<&'a str> {
    let changes_the_rules = |option: &&String| {
        let (name, value) = option_parts(option).unwrap_or_default();
        NOT_MODELLED.iter().any(|(other, values)| *other == name && values.contains(&value.unwrap_or("1")))
    };
    let is_unknown = |feature: &&String| {
        // A chip with fewer instructions runs its code all the same.
        let is_fewer = feature.starts_with('-') && feature.ends_with("-insts");
        !is_fewer && !MODELLED_FEATURES.contains(&feature.trim_start_matches(['+', '-']))
    };
    options.iter().find(changes_the_rules).or(features.iter().find(is_unknown)).map(String::as_str)
}

/// The first feature in a function's attribute that changes how its code starts or runs. Front ends list
/// every feature that a processor has anyway, so only those known to do harm count here.
pub fn unmodelled_feature(list: &str) -> Option<&str> {
    list.split(',').find(|feature| {
        ["+dynamic-vgpr", "-architected-flat-scratch", "-architected-sgprs"].contains(feature)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn treat(word: &str) -> Treatment {
        let (name, value) = option_parts(word).unwrap();
        treatment(name, value)
    }

    #[test]
    fn switches_numbers_and_choices_are_passed_on() {
        let words = "-amdgpu-enable-vopd=0 --enable-misched=false -stress-regalloc=10 -vgpr-regalloc=basic \
                     -denormal-fp-math-f32=preserve-sign -amdgpu-load-store-vectorizer -global-isel-abort=2";
        assert!(words.split_whitespace().all(|word| treat(word) == Treatment::PassedOn));
    }

    #[test]
    fn nothing_that_reaches_outside_the_compiler_is() {
        let words = "-load=x.so -load-pass-plugin=x.so -o=x -stats-file=x -info-output-file=1 -time-trace \
                     -view-isel-dags -amdgpu-module-splitting-print-module-dotcfg=1 -split-dwarf-output=x \
                     -basic-block-sections=x -print-changed=diff -fs-profile-file=1 -enable-ml-inliner=1 \
                     -amdgpu-sched-strategy=../x -amdgpu-anything=x -exec-on-ir-change=1 -pass-remarks-output=x";
        for word in words.split_whitespace() {
            assert_ne!(treat(word), Treatment::PassedOn, "{word}");
        }
    }

    #[test]
    fn a_pipeline_may_only_transform() {
        for (pipeline, is_allowed) in [
            ("default<O2>", true),
            ("amdgpu-attributor,function(instcombine<max-iterations=1;no-verify-fixpoint>,gvn)", true),
            ("function(dot-cfg)", false),
            ("sroa,pgo-instr-use", false),
            ("gvn</etc/x>", false),
        ] {
            assert_eq!(is_allowed_pipeline(pipeline), is_allowed, "{pipeline}");
        }
    }
}
