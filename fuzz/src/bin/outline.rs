#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    surefile_fuzz::outline::check(input);
});
