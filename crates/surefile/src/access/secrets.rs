//! Which files have their secrets hidden, and the user's key for the markers.

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use surefile_text::{Encoding, Hider, MarkerKey, Mask, is_credentials_file};

use crate::access::path::Roots;
use crate::base::names::random_name;
use crate::base::permission::Act;
use crate::config::rules::Subject;
use crate::config::settings::Settings;
use crate::disk::{Dir, Visibility};

const KEY_DIR: &str = "secrets";
const KEY_FILE: &str = "marker-key";

/// The hider for a file, unless the user has turned hiding off for it. `names` has the file's resolved path first, and
/// then the paths of the links that led to it.
pub(crate) fn hider(
    names: &[impl AsRef<Path>],
    roots: &Roots,
    settings: &Settings,
    key: &MarkerKey,
) -> Option<Hider> {
    if !settings.hide_secrets || is_allowed(names.first()?.as_ref(), roots, settings) {
        return None;
    }
    Some(Hider::new(key.clone(), names.iter().any(|name| is_credentials_file(name.as_ref()))))
}

/// The mask of a whole file. Without a hider it is empty.
pub(crate) fn mask_of(bytes: &[u8], encoding: Encoding, hider: Option<&Hider>) -> Mask {
    hider.map_or_else(|| Mask::new(encoding), |hider| hider.mask(bytes, encoding))
}

/// The key in the state directory, which is made when it is first needed. Reading must work without that
/// directory, so then the key lasts only as long as the process.
pub(crate) fn marker_key(state_dir: Option<&Path>) -> MarkerKey {
    let dir = state_dir.map(|dir| dir.join(KEY_DIR));
    MarkerKey::new(move || {
        let fresh = MarkerKey::random_bytes();
        let Some(dir) = dir else { return fresh };
        stored_key(&dir, fresh).unwrap_or_else(|error| {
            tracing::warn!(?dir, %error, "cannot store the key for markers; they will differ in the next process");
            fresh
        })
    })
}

/// Only a rule about reading counts. Letting an agent change `.env` unasked does not mean that it may see the keys.
fn is_allowed(path: &Path, roots: &Roots, settings: &Settings) -> bool {
    settings.allow.iter().filter(|rule| rule.is_about_reading()).any(|rule| {
        let roots = roots.paths();
        let mut relatives = roots.iter().filter_map(|root| path.strip_prefix(root).ok());
        relatives.any(|relative| rule.allows(Act::Read, &Subject { absolute: path, relative, is_dir: false }))
    })
}

/// Stores `fresh` unless there is a key already. Of two processes that race, both end with the same one.
fn stored_key(dir: &Path, fresh: [u8; 16]) -> io::Result<[u8; 16]> {
    let (dir, name) = (Dir::private_at(dir)?, OsStr::new(KEY_FILE));
    let read = || Ok::<_, io::Error>(dir.read(name, 16)?.and_then(|bytes| <[u8; 16]>::try_from(bytes).ok()));
    if let Some(key) = read()? {
        return Ok(key);
    }
    let staged = random_name();
    let file = dir.create(staged.as_ref(), Visibility::Private)?;
    let written = file.write_at(0, std::iter::once(&fresh[..])).and_then(|_| file.sync());
    drop(file);
    let installed = written.and_then(|()| dir.rename_to_new(staged.as_ref(), name));
    dir.remove(staged.as_ref())?;
    read()?.map_or_else(|| installed.map(|()| fresh), Ok)
}
