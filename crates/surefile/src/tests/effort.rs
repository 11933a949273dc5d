//! How much a proof tries: a seeded sample, or with `SUREFILE_LONG` set, all that there is.

use crate::base::fingerprint::Fingerprint;

/// The number in `SUREFILE_LONG`, which scales what has no end, or `None` for the quick forms.
pub(super) fn long() -> Option<u64> {
    let value = std::env::var("SUREFILE_LONG").ok().filter(|value| !value.is_empty())?;
    Some(value.parse().expect("SUREFILE_LONG is a whole number"))
}

/// All of the items, or in the quick form that many of them: the same ones for the same `seed`.
pub(super) fn sample<T>(seed: &str, quick: usize, items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    if long().is_none() {
        fastrand::Rng::with_seed(Fingerprint::of(seed.as_bytes()).bucket(u16::MAX).into())
            .shuffle(&mut items);
        items.truncate(quick);
    }
    items
}

/// Says how much was tried. `scripts/prove` shows these lines.
pub(super) fn report(what: &str, tried: usize, of: usize) {
    assert!(tried > 0, "no {what} were tried");
    println!("tried: {tried} of {of} {what}");
}
