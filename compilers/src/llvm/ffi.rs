//! The part of LLVM's C API that the worker needs, loaded at run time.
#![expect(unsafe_code, reason = "calls the LLVM C API")]

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::ptr::null_mut;

use libloading::Library;

use super::{Invocation, Stage};

/// Any of the API's opaque references.
type Ref = *mut c_void;
type Text = *const c_char;
type DiagnosticHandler = extern "C" fn(info: Ref, sink: *mut c_void);

const SEVERITY_ERROR: c_int = 0;
const SEVERITY_WARNING: c_int = 1;
const VERIFIER_RETURN_STATUS: c_int = 2;
const ASSEMBLY_FILE: c_int = 0;
const OBJECT_FILE: c_int = 1;

macro_rules! api {
    ($(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[expect(non_snake_case, reason = "the fields have the C functions' names")]
        pub struct Api {
            $($name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            fn load(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: the user names this library as an LLVM, whose headers give these
                // signatures. It stays loaded for as long as the pointers exist.
                unsafe {
                    let library = Library::new(path)?;
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* _library: library })
                }
            }
        }
    };
}

api! {
    fn LLVMInitializeAMDGPUTargetInfo();
    fn LLVMInitializeAMDGPUTarget();
    fn LLVMInitializeAMDGPUTargetMC();
    fn LLVMInitializeAMDGPUAsmPrinter();
    fn LLVMInitializeAMDGPUAsmParser();
    fn LLVMEnablePrettyStackTrace();
    fn LLVMParseCommandLineOptions(c_int, *const Text, Text);
    fn LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);
    fn LLVMContextCreate() -> Ref;
    fn LLVMContextDispose(Ref);
    fn LLVMContextSetDiagnosticHandler(Ref, DiagnosticHandler, *mut c_void);
    fn LLVMGetDiagInfoDescription(Ref) -> *mut c_char;
    fn LLVMGetDiagInfoSeverity(Ref) -> c_int;
    fn LLVMDisposeMessage(*mut c_char);
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(Text, usize, Text) -> Ref;
    fn LLVMGetBufferStart(Ref) -> *const u8;
    fn LLVMGetBufferSize(Ref) -> usize;
    fn LLVMDisposeMemoryBuffer(Ref);
    fn LLVMParseIRInContext(Ref, Ref, *mut Ref, *mut *mut c_char) -> c_int;
    fn LLVMVerifyModule(Ref, c_int, *mut *mut c_char) -> c_int;
    fn LLVMSetTarget(Ref, Text);
    fn LLVMSetModuleDataLayout(Ref, Ref);
    fn LLVMPrintModuleToString(Ref) -> *mut c_char;
    fn LLVMGetTargetFromTriple(Text, *mut Ref, *mut *mut c_char) -> c_int;
    fn LLVMCreateTargetMachine(Ref, Text, Text, Text, c_int, c_int, c_int) -> Ref;
    fn LLVMSetTargetMachineAsmVerbosity(Ref, c_int);
    fn LLVMCreateTargetDataLayout(Ref) -> Ref;
    fn LLVMDisposeTargetData(Ref);
    fn LLVMCopyStringRepOfTargetData(Ref) -> *mut c_char;
    fn LLVMDisposeTargetMachine(Ref);
    fn LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, c_int, *mut *mut c_char, *mut Ref) -> c_int;
    fn LLVMCreatePassBuilderOptions() -> Ref;
    fn LLVMDisposePassBuilderOptions(Ref);
    fn LLVMRunPasses(Ref, Text, Ref, Ref) -> Ref;
    fn LLVMGetErrorMessage(Ref) -> *mut c_char;
    fn LLVMDisposeErrorMessage(*mut c_char);
}

/// An object that is disposed of when this goes out of scope.
struct Owned {
    object: Ref,
    dispose: unsafe extern "C" fn(Ref),
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: each `Owned` pairs a live object with the function that disposes of its type.
        unsafe { (self.dispose)(self.object) }
    }
}

/// Target machines by triple, processor, features and level. Each builds tables of the register
/// file on first use, which takes a third as long as compiling a case.
#[derive(Default)]
pub struct Machines(HashMap<(String, String, String, Option<u8>), Owned>);

/// Where a context's diagnostics go.
struct Sink<'a> {
    api: &'a Api,
    failed: std::cell::Cell<bool>,
}

/// Prints a diagnostic as `llc` would. Without a handler an error ends the process, and with one
/// emission reports success, so the sink has to remember it.
extern "C" fn on_diagnostic(info: Ref, sink: *mut c_void) {
    // SAFETY: `sink` is the `Sink` that `invoke` registered, which outlives the context.
    let (sink, severity, text) = unsafe {
        let sink = &*sink.cast::<Sink>();
        let text = sink.api.take_message((sink.api.LLVMGetDiagInfoDescription)(info));
        (sink, (sink.api.LLVMGetDiagInfoSeverity)(info), text)
    };
    match severity {
        SEVERITY_ERROR => {
            sink.failed.set(true);
            eprintln!("error: {text}");
        }
        SEVERITY_WARNING => eprintln!("warning: {text}"),
        _ => {}
    }
}

impl Api {
    /// Loads a libLLVM and sets its options, which hold for the rest of the process.
    pub fn start(path: &Path, options: &[String]) -> Result<Self, String> {
        let api = Self::load(path).map_err(|error| error.to_string())?;
        let words = std::iter::once("wavecheck").chain(options.iter().map(String::as_str));
        let words: Vec<CString> = words.map(c_string).collect::<Result<_, _>>()?;
        let argv: Vec<Text> = words.leak().iter().map(|word| word.as_ptr()).collect();
        // SAFETY: the initialisers take nothing, and `argv` holds C strings that are never freed.
        unsafe {
            (api.LLVMInitializeAMDGPUTargetInfo)();
            (api.LLVMInitializeAMDGPUTarget)();
            (api.LLVMInitializeAMDGPUTargetMC)();
            (api.LLVMInitializeAMDGPUAsmPrinter)();
            (api.LLVMInitializeAMDGPUAsmParser)();
            (api.LLVMEnablePrettyStackTrace)();
            (api.LLVMParseCommandLineOptions)(argv.len() as c_int, argv.as_ptr(), c"".as_ptr());
        }
        Ok(api)
    }

    pub fn version(&self) -> String {
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        // SAFETY: all three pointers are to live integers.
        unsafe { (self.LLVMGetVersion)(&mut major, &mut minor, &mut patch) };
        format!("{major}.{minor}.{patch}")
    }

    /// Does what `llc` or `opt` would. Diagnostics go to standard error, and so should the error.
    pub fn invoke(&self, invocation: &Invocation, machines: &mut Machines) -> Result<String, String> {
        let sink = Sink { api: self, failed: false.into() };
        let Invocation { triple, cpu, features, opt_level, .. } = invocation;
        let machine = match machines.0.entry((triple.clone(), cpu.clone(), features.clone(), *opt_level)) {
            Entry::Occupied(known) => &*known.into_mut(),
            Entry::Vacant(new) => new.insert(self.target_machine(invocation)?),
        };
        // SAFETY: `sink` and `machine` outlive the context, and the context owns the module.
        let output = unsafe {
            let context = Owned { object: (self.LLVMContextCreate)(), dispose: self.LLVMContextDispose };
            (self.LLVMContextSetDiagnosticHandler)(
                context.object,
                on_diagnostic,
                (&raw const sink).cast_mut().cast(),
            );
            let module = self.parse(&context, machine, invocation)?;
            match &invocation.stage {
                Stage::Compile => self.emit(module, machine, ASSEMBLY_FILE)?,
                Stage::Assemble => self.emit(module, machine, OBJECT_FILE).map(|_| String::new())?,
                Stage::Optimize(pipeline) => self.optimize(module, machine, pipeline)?,
            }
        };
        if sink.failed.get() { Err(String::new()) } else { Ok(output) }
    }

    fn target_machine(&self, invocation: &Invocation) -> Result<Owned, String> {
        let triple = c_string(&invocation.triple)?;
        let (cpu, features) = (c_string(&invocation.cpu)?, c_string(&invocation.features)?);
        let level = invocation.opt_level.unwrap_or(2).into();
        let (mut target, mut message) = (null_mut(), null_mut());
        // SAFETY: the strings are live and the out-pointers valid. Zero selects the default
        // relocation and code models.
        unsafe {
            if (self.LLVMGetTargetFromTriple)(triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(format!("unable to get target: {}", self.take_message(message)));
            }
            let object = (self.LLVMCreateTargetMachine)(
                target,
                triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                level,
                0,
                0,
            );
            (self.LLVMSetTargetMachineAsmVerbosity)(object, 1);
            Ok(Owned { object, dispose: self.LLVMDisposeTargetMachine })
        }
    }

    /// Reads and verifies a module, which `context` then owns.
    fn parse(&self, context: &Owned, machine: &Owned, invocation: &Invocation) -> Result<Ref, String> {
        let triple = c_string(&invocation.triple)?;
        let (mut module, mut message) = (null_mut(), null_mut());
        // SAFETY: the context and machine are live. The parser consumes the buffer, a copy of `text`.
        unsafe {
            let object = (self.LLVMCreateTargetDataLayout)(machine.object);
            let layout = Owned { object, dispose: self.LLVMDisposeTargetData };
            // The parser takes default alignments from the layout, so it has to come first.
            let spelling = self.take_message((self.LLVMCopyStringRepOfTargetData)(layout.object));
            let text = format!("target datalayout = \"{spelling}\" {}", with_features(invocation));
            let buffer = (self.LLVMCreateMemoryBufferWithMemoryRangeCopy)(
                text.as_ptr().cast(),
                text.len(),
                c"<stdin>".as_ptr(),
            );
            if (self.LLVMParseIRInContext)(context.object, buffer, &mut module, &mut message) != 0 {
                return Err(self.take_message(message));
            }
            (self.LLVMSetTarget)(module, triple.as_ptr());
            (self.LLVMSetModuleDataLayout)(module, layout.object);
            let broken = (self.LLVMVerifyModule)(module, VERIFIER_RETURN_STATUS, &mut message) != 0;
            let reason = self.take_message(message);
            if broken { Err(format!("{reason}error: input module cannot be verified")) } else { Ok(module) }
        }
    }

    /// # Safety
    /// `module` must be live.
    unsafe fn emit(&self, module: Ref, machine: &Owned, file_type: c_int) -> Result<String, String> {
        let (mut object, mut message) = (null_mut(), null_mut());
        // SAFETY: the out-pointers are valid, and the slice ends before the buffer is disposed of.
        unsafe {
            if (self.LLVMTargetMachineEmitToMemoryBuffer)(
                machine.object,
                module,
                file_type,
                &mut message,
                &mut object,
            ) != 0
            {
                return Err(format!("error: {}", self.take_message(message)));
            }
            let buffer = Owned { object, dispose: self.LLVMDisposeMemoryBuffer };
            let (start, size) =
                ((self.LLVMGetBufferStart)(buffer.object), (self.LLVMGetBufferSize)(buffer.object));
            Ok(String::from_utf8_lossy(std::slice::from_raw_parts(start, size)).into_owned())
        }
    }

    /// # Safety
    /// `module` must be live.
    unsafe fn optimize(&self, module: Ref, machine: &Owned, pipeline: &str) -> Result<String, String> {
        let pipeline = c_string(pipeline)?;
        // SAFETY: every reference is live, and the error's text is copied before it is freed.
        unsafe {
            let object = (self.LLVMCreatePassBuilderOptions)();
            let options = Owned { object, dispose: self.LLVMDisposePassBuilderOptions };
            let error = (self.LLVMRunPasses)(module, pipeline.as_ptr(), machine.object, options.object);
            if error.is_null() {
                return Ok(self.take_message((self.LLVMPrintModuleToString)(module)));
            }
            let message = (self.LLVMGetErrorMessage)(error);
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            (self.LLVMDisposeErrorMessage)(message);
            Err(text)
        }
    }

    /// # Safety
    /// `message` must be null, or a message from LLVM that nothing else frees.
    unsafe fn take_message(&self, message: *mut c_char) -> String {
        if message.is_null() {
            return String::new();
        }
        // SAFETY: as the caller promises.
        unsafe {
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            (self.LLVMDisposeMessage)(message);
            text
        }
    }
}

/// The input, with the invocation's features after each function's own. `llc` does this itself, while a
/// target machine gives its features only to functions that have none.
fn with_features(invocation: &Invocation) -> String {
    const OPENING: &str = "\"target-features\"=\"";
    let mut pieces = invocation.input.split(OPENING);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |all, piece| {
        let (own, rest) = piece.split_at(piece.find('"').unwrap_or(0));
        let comma = if own.is_empty() || invocation.features.is_empty() { "" } else { "," };
        all + OPENING + own + comma + &invocation.features + rest
    })
}

fn c_string(text: &str) -> Result<CString, String> {
    CString::new(text).map_err(|_| format!("{text:?} holds a NUL"))
}
