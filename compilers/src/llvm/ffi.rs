//! The part of LLVM's C API that the worker needs, loaded at run time.
#![expect(unsafe_code, reason = "calls the LLVM C API")]

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::ptr::null_mut;

use libloading::Library;
use wavecheck_case::DEFAULT_TRIPLE;
use wavecheck_object::Decoded;

use super::{Invocation, Stage};

/// Any of the API's opaque references.
type Ref = *mut c_void;
type Text = *const c_char;
type DiagnosticHandler = extern "C" fn(info: Ref, sink: *mut c_void);

type ParseIr = unsafe extern "C" fn(Ref, Ref, *mut Ref, *mut *mut c_char) -> c_int;

/// The version that adds `LLVMParseIRInContext2`, which leaves the buffer to its caller, and deprecates the
/// function that consumes it.
const PARSER_BORROWS_FROM: c_uint = 22;
/// Room for the longest instruction's text.
const INSTRUCTION_BYTES: usize = 1024;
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
            library: Library,
        }

        impl Api {
            fn load(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: the user names this library as an LLVM, whose headers give these
                // signatures. It stays loaded for as long as the pointers exist.
                unsafe {
                    let library = Library::new(path)?;
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* library })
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
    fn LLVMInitializeAMDGPUDisassembler();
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
    fn LLVMVerifyModule(Ref, c_int, *mut *mut c_char) -> c_int;
    fn LLVMSetTarget(Ref, Text);
    fn LLVMSetModuleDataLayout(Ref, Ref);
    fn LLVMPrintModuleToString(Ref) -> *mut c_char;
    fn LLVMNormalizeTargetTriple(Text) -> *mut c_char;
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
    fn LLVMCreateDisasmCPUFeatures(Text, Text, Text, Ref, c_int, Ref, Ref) -> Ref;
    fn LLVMDisasmInstruction(Ref, *const u8, u64, u64, *mut c_char, usize) -> usize;
    fn LLVMDisasmDispose(Ref);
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
            (api.LLVMInitializeAMDGPUDisassembler)();
            (api.LLVMEnablePrettyStackTrace)();
            (api.LLVMParseCommandLineOptions)(argv.len() as c_int, argv.as_ptr(), c"".as_ptr());
        }
        Ok(api)
    }

    pub fn version(&self) -> String {
        self.version_numbers().map(|number| number.to_string()).join(".")
    }

    fn version_numbers(&self) -> [c_uint; 3] {
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        // SAFETY: all three pointers are to live integers.
        unsafe { (self.LLVMGetVersion)(&mut major, &mut minor, &mut patch) };
        [major, minor, patch]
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
                Stage::Compile => String::from_utf8_lossy(&self.emit(module, machine, ASSEMBLY_FILE)?).into(),
                Stage::Object(path) => {
                    let written = std::fs::write(path, self.emit(module, machine, OBJECT_FILE)?);
                    written.map(|()| String::new()).map_err(|error| error.to_string())?
                }
                Stage::Assemble => self.emit(module, machine, OBJECT_FILE).map(|_| String::new())?,
                Stage::Optimize(pipeline) => self.optimize(module, machine, pipeline)?,
            }
        };
        if sink.failed.get() { Err(String::new()) } else { Ok(output) }
    }

    pub fn print_bitcode(&self, bitcode: &[u8]) -> Result<String, String> {
        // SAFETY: the context owns the module, and outlives its printing.
        unsafe {
            let context = Owned { object: (self.LLVMContextCreate)(), dispose: self.LLVMContextDispose };
            let module = self.read(&context, bitcode).map_err(|why| why.replacen("<stdin>: ", "", 1))?;
            Ok(self.take_message((self.LLVMPrintModuleToString)(module)))
        }
    }

    pub fn decode(&self, cpu: &str, features: &str, mut code: &[u8]) -> Result<Vec<Decoded>, String> {
        let (triple, name, features) = (c_string(DEFAULT_TRIPLE)?, c_string(cpu)?, c_string(features)?);
        let (mut decoded, mut text, none) = (Vec::new(), [0; INSTRUCTION_BYTES], null_mut());
        // SAFETY: the strings and the code are live, the callbacks may be null, and LLVM ends the text with a
        // NUL within the size that it is given.
        unsafe {
            let create = self.LLVMCreateDisasmCPUFeatures;
            let object = create(triple.as_ptr(), name.as_ptr(), features.as_ptr(), none, 0, none, none);
            if object.is_null() {
                return Err(format!("there is no disassembler for {cpu}"));
            }
            let decoder = Owned { object, dispose: self.LLVMDisasmDispose };
            while !code.is_empty() {
                let (start, length) = (code.as_ptr(), code.len() as u64);
                let size = (self.LLVMDisasmInstruction)(
                    decoder.object,
                    start,
                    length,
                    0,
                    text.as_mut_ptr(),
                    text.len(),
                );
                let text =
                    (size > 0).then(|| CStr::from_ptr(text.as_ptr()).to_string_lossy().trim().to_owned());
                // An operand that the encoding does not allow is printed as a comment.
                let (size, text) = (size.max(4).min(code.len()), text.filter(|text| !text.contains("/*")));
                decoded.push((size, text));
                code = &code[size..];
            }
        }
        Ok(decoded)
    }

    /// The triple as `llc` spells it in the assembly: `amdgcn--amdpal` becomes `amdgcn-unknown-amdpal`.
    fn normal_triple(&self, invocation: &Invocation) -> Result<CString, String> {
        let triple = c_string(&invocation.triple)?;
        // SAFETY: the string is live, and the result is a message for the caller to free.
        c_string(&unsafe { self.take_message((self.LLVMNormalizeTargetTriple)(triple.as_ptr())) })
    }

    fn target_machine(&self, invocation: &Invocation) -> Result<Owned, String> {
        let triple = self.normal_triple(invocation)?;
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
        let triple = self.normal_triple(invocation)?;
        let mut message = null_mut();
        // SAFETY: the context and machine are live.
        unsafe {
            let object = (self.LLVMCreateTargetDataLayout)(machine.object);
            let layout = Owned { object, dispose: self.LLVMDisposeTargetData };
            // The parser takes default alignments from the layout, so it has to come first.
            let spelling = self.take_message((self.LLVMCopyStringRepOfTargetData)(layout.object));
            let text = format!("target datalayout = \"{spelling}\" {}", invocation.input_with_features());
            let module = self.read(context, text.as_bytes())?;
            (self.LLVMSetTarget)(module, triple.as_ptr());
            (self.LLVMSetModuleDataLayout)(module, layout.object);
            let broken = (self.LLVMVerifyModule)(module, VERIFIER_RETURN_STATUS, &mut message) != 0;
            let reason = self.take_message(message);
            if broken { Err(format!("{reason}error: input module cannot be verified")) } else { Ok(module) }
        }
    }

    /// Reads text or bitcode as a module, which `context` then owns.
    fn read(&self, context: &Owned, bytes: &[u8]) -> Result<Ref, String> {
        let borrows = self.version_numbers()[0] >= PARSER_BORROWS_FROM;
        let name = if borrows { "LLVMParseIRInContext2" } else { "LLVMParseIRInContext" };
        let (mut module, mut message) = (null_mut(), null_mut());
        // SAFETY: both functions have this signature. The buffer is a copy, which is freed exactly once.
        unsafe {
            let parse = self.library.get::<ParseIr>(name.as_bytes()).map_err(|error| error.to_string())?;
            let copy = self.LLVMCreateMemoryBufferWithMemoryRangeCopy;
            let buffer = copy(bytes.as_ptr().cast(), bytes.len(), c"<stdin>".as_ptr());
            let _owner = borrows.then(|| Owned { object: buffer, dispose: self.LLVMDisposeMemoryBuffer });
            match parse(context.object, buffer, &mut module, &mut message) {
                0 => Ok(module),
                _ => Err(self.take_message(message)),
            }
        }
    }

    /// # Safety
    /// `module` must be live.
    unsafe fn emit(&self, module: Ref, machine: &Owned, file_type: c_int) -> Result<Vec<u8>, String> {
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
            Ok(std::slice::from_raw_parts(start, size).to_vec())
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

fn c_string(text: &str) -> Result<CString, String> {
    CString::new(text).map_err(|_| format!("{text:?} holds a NUL"))
}
