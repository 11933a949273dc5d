//! Keeps the targets working: each must pass its seeds, and one of them must reach its last property.

#![allow(clippy::disallowed_methods, reason = "it reads the seeds")]

use std::fs;
use std::path::Path;

macro_rules! targets {
    ($($target:ident)*) => {$(
        #[test]
        fn $target() {
            replay(stringify!($target), surefile_fuzz::$target::check);
        }
    )*};
}

targets!(archive decoding framing markup matching notebook office outline pages patch rules sheets);

fn replay(target: &str, check: fn(&[u8]) -> bool) {
    let seeds = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(target)).unwrap();
    let reached = seeds.map(|seed| seed.unwrap().path()).filter(|seed| {
        println!("{}", seed.display());
        check(&fs::read(seed).unwrap())
    });
    assert!(reached.count() > 0);
}
