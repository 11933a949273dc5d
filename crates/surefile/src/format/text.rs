//! Plain text, in any encoding. This is the format of every file that no other format recognises.

use surefile_text::Budget;

use super::view::Stored;
use super::{
    Contents, Format, Probe, ReadRequest, SearchCost, Section, Shown, Source, TextScan, View, lines,
};
use crate::base::refusal::Refusal;

#[derive(Debug)]
pub(super) struct Text;

impl Format for Text {
    fn recognises(&self, _: &Probe<'_>) -> bool {
        true
    }

    fn read(&self, source: &Source<'_>, request: &ReadRequest, room: Budget) -> Result<Shown, Refusal> {
        let requested = request.requested_encoding()?;
        lines::read(source, || TextScan::of_file(source, requested), request, room)
    }

    fn search<'a>(&self, source: &Source<'a>) -> Result<Vec<Section<'a>>, Refusal> {
        Ok(vec![Section { label: None, text: TextScan::of_file(source, None)? }])
    }

    fn view(&self, source: &Source<'_>, Stored { bytes, fingerprint }: Stored) -> Result<Contents, Refusal> {
        let hints = source.hints(source.before.and_then(|before| before.encoding_of(fingerprint)));
        Ok(match surefile_text::detect_with_basis(&bytes, hints) {
            Ok(detected) => Contents::Text(View::new(&Self, bytes, detected, source.hider.as_ref())),
            Err(binary) => Contents::Opaque { bytes, what: binary.0, can_be_read: false },
        })
    }

    fn search_cost(&self) -> SearchCost {
        SearchCost::Plain
    }
}
