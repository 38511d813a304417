//! NumPy's files in launch files, and `run --save`.

use std::fs;

use crate::Scratch;
use crate::support::wavecheck;

/// A `.npy` file of 32-bit elements, as `numpy.save` writes it.
fn npy(descr: &str, shape: &str, values: impl Iterator<Item = u32>) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}");
    let header = format!("{header:117}\n");
    let start = b"\x93NUMPY\x01\x00\x76\x00".iter().copied();
    start.chain(header.bytes()).chain(values.flat_map(u32::to_le_bytes)).collect()
}

/// The command that runs a kernel which triples `x.npy`, and expects `y.npy`.
fn tripling(scratch: &Scratch) -> String {
    let ir = scratch.kernel("%y = mul i32 %x, 3");
    scratch.write("x.npy", npy("<i4", "(8, 8)", 0..64));
    scratch.write("y.npy", npy("<i4", "(8, 8)", (0..64).map(|x| 3 * x)));
    let launch = r#"{"block": [64], "args": [{"buffer": "x.npy"}, {"buffer": "x.npy"}],
                     "expect": [{"arg": 1, "file": "y.npy"}]}"#;
    format!("run {ir} --launch {}", scratch.write("launch.json", launch))
}

#[test]
fn an_array_s_header_gives_its_type_and_is_not_data() {
    let scratch = Scratch::new();
    let run = tripling(&scratch);
    wavecheck(&run).expect(0, &["clean"]);
    scratch.write("y.npy", npy("<i4", "(64,)", (0..64).map(|x| if x == 5 { 16 } else { 3 * x })));
    wavecheck(&run).expect(1, &["element 5: expected 16", "got 15"]);
}

#[test]
fn an_array_that_a_gpu_would_misread_is_refused() {
    let scratch = Scratch::new();
    let run = tripling(&scratch);
    let in_columns = npy("<i4", "(8, 8)", 0..16).iter().map(|&byte| byte as char).collect::<String>();
    let in_columns = Vec::from_iter(in_columns.replace("False", "True ").chars().map(|it| it as u8));
    for (file, why) in [
        (npy(">i4", "(64,)", 0..64), "big-endian"),
        (npy("<i4", "(65,)", 0..64), "promises 260 bytes"),
        (npy("<i4", "(99999999999, 99999999999)", 0..64), "plain numbers"),
        (npy("|O", "(64,)", 0..64), "plain numbers"),
        (in_columns, "Fortran order"),
        (b"PK\x03\x04".to_vec(), "not a .npy file"),
    ] {
        scratch.write("x.npy", file);
        wavecheck(&run).expect(2, &["x.npy", why]);
    }
}

#[test]
fn saved_buffers_keep_their_type_and_shape() {
    let scratch = Scratch::new();
    wavecheck(&format!("{} --save {}", tripling(&scratch), scratch.path("saved"))).expect(0, &[]);
    let read = |name: &str| fs::read(scratch.0.path().join(name)).unwrap();
    for (saved, original) in [("arg1.npy", "y.npy"), ("arg1.before.npy", "x.npy"), ("arg0.npy", "x.npy")] {
        let (saved, original) = (read(&format!("saved/{saved}")), read(original));
        let (header, elements) = saved.split_at(saved.len() - 256);
        let header = String::from_utf8_lossy(header).replace(' ', "");
        assert!(header.contains("'<i4'") && header.contains("(8,8"), "{header}");
        assert_eq!(elements, &original[128..]);
    }
}

#[test]
fn a_buffer_of_no_known_type_is_saved_raw_and_never_over_an_input() {
    let scratch = Scratch::new();
    let ir = scratch.kernel("%y = add i32 %x, 1");
    scratch.write("arg1.bin", [0; 256]);
    let launch = r#"{"block": [64], "args": [{"buffer": "arg1.bin"}, {"buffer": "arg1.bin"}]}"#;
    let run = format!("run {ir} --launch {} --save", scratch.write("launch.json", launch));
    wavecheck(&format!("{run} {}", scratch.path("saved"))).expect(0, &[]);
    assert_eq!(scratch.read("saved/arg1.bin"), "\x01\0\0\0".repeat(64));
    wavecheck(&format!("{run} {}", scratch.path(""))).expect(2, &["would overwrite"]);
    assert_eq!(scratch.read("arg1.bin"), "\0".repeat(256));
}
