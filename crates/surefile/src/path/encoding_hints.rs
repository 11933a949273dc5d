//! What a file's place says about its encoding: the `encodings` setting and `.editorconfig`.

use std::ffi::OsStr;

use surefile_text::{Document, Encoding, Hints};

use super::Location;
use crate::disk::Dir;
use crate::settings::Settings;

const LONGEST_CONFIG: u64 = 1 << 18;

impl Location {
    /// `remembered` is what the same content was last taken for.
    pub(crate) fn hints(&self, settings: &Settings, remembered: Option<Encoding>) -> Hints<'_> {
        Hints {
            extension: self.path.extension().and_then(OsStr::to_str).unwrap_or_default(),
            forced: self.forced_encoding(settings).map(|(encoding, _)| encoding),
            configured: self.editorconfig_charset(),
            remembered,
        }
    }

    /// The encoding that the user has set for this file, and whether a new one gets a byte-order mark.
    pub(crate) fn forced_encoding(&self, settings: &Settings) -> Option<(Encoding, bool)> {
        settings.encodings.iter().find(|(patterns, _)| self.matches(patterns)).map(|(_, encoding)| *encoding)
    }

    /// The search stops at the root, as nothing outside is read.
    fn editorconfig_charset(&self) -> Option<Encoding> {
        for dir in self.above.iter().chain([&self.dir]).rev() {
            let Some(config) = read_config(dir) else { continue };
            let Ok(parser) = ec4rs::ConfigParser::new(config.text().as_bytes()) else { continue };
            let is_root = parser.is_root;
            let relative = self.path.strip_prefix(dir.path()).ok()?;
            let sections = parser.map_while(Result::ok).filter(|section| section.applies_to(relative));
            let charset = sections.filter_map(|section| {
                section.props().get_raw_for_key("charset").into_option().map(str::to_owned)
            });
            match charset.last() {
                Some(label) => return Encoding::for_label(&label).map(|(encoding, _)| encoding),
                None if is_root => break,
                None => {}
            }
        }
        None
    }
}

/// A broken or unreadable one is no reason to refuse the file that it describes.
fn read_config(dir: &Dir) -> Option<Document> {
    let name = OsStr::new(".editorconfig");
    dir.status(name).ok()?.filter(|status| status.kind == crate::disk::Kind::File)?;
    let bytes = dir.read(name, LONGEST_CONFIG).ok()??;
    let encoding = surefile_text::detect(&bytes, Hints::default()).ok()?;
    Some(Document::new(bytes, encoding))
}
