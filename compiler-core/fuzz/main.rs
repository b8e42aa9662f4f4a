//! Coverage-guided fuzzing with libFuzzer. `scripts/fuzz.sh` builds this program, gives it seeds,
//! and names one of the six targets in `TOYC_FUZZ`.

#![no_main]

mod mutate;
mod targets;

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use toyc::driver::Language;

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("TOYC_FUZZ").unwrap_or_default());

fuzz_target!(|bytes: &[u8]| match TARGET.as_str() {
    "toy" => targets::source(Language::Toy, bytes),
    "c" => targets::source(Language::C, bytes),
    "ir" => targets::source(Language::Ir, bytes),
    "assembly" => targets::source(Language::Assembly, bytes),
    "links" => targets::link(bytes),
    "emulator" => targets::machine_code(bytes),
    other => panic!("TOYC_FUZZ={other} is no target"),
});

fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let text = str::from_utf8(&buffer[..size]).ok().filter(|_| random.u8(..4) > 0);
    match text.and_then(|text| mutate::edit(text, &mut random)) {
        Some(edited) if edited.len() <= max_size => {
            buffer[..edited.len()].copy_from_slice(edited.as_bytes());
            edited.len()
        }
        _ => fuzzer_mutate(buffer, size, max_size),
    }
});
